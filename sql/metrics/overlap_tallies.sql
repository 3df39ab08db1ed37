-- overlap_tallies: what the overlaps of each class's hits lack of 1.
-- Grain: one row per `class_key`.
-- Reads: `matches`, `boxes`
{% from "macros/ratios.jinja" import lost_units %}
select class_key, 'lost overlap' as tally, 0 as range_index, sum({{ lost_units("overlap") }})::bigint as amount
from boxes
inner join (select box_id, overlap from matches where hit_lanes != 0 and overlap != 1) as hits using (box_id)
group by class_key
