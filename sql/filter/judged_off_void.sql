-- judged: every segment, but one that lies mostly on void is no false positive.
-- Grain: one row per `detection_id`.
-- Reads: `candidates`, and if verdicts are wanted `verified`
{% from "geometry/segment/shape.jinja" import shared %}
select * replace (if(2 * {{ shared("judged", 0) }} > area, 0, open_lanes) as open_lanes)
from (
{% include "filter/judged_always.sql" +%}
) as judged
