-- pairs: each detection with each box of its image and class that it could match.
-- Grain: one row per (detection_id, box_id), or per lane of it for relationships. `lanes` are those it is close enough in.
-- When verdicts are wanted, near misses are kept too, with no lanes.
{% from "macros/lanes.jinja" import passes, reached_lanes with context %}
with entrants as not materialized (
    select * from candidates where early_exclusion is null and late_exclusion is null
),

targets as not materialized (
    select * from boxes where exclusion is null
),

compared as {{ "materialized" if rules.similarity != "box" }} (
{% if rules.joins_masks %}
    {% with targets = "(from targets where stage >= 2)" %}
    ({% include "overlap/box.sql" +%})
    {% endwith %}
    union all by name
    {% with targets = "(from targets where stage < 2)" %}
    ({% include "overlap/mask.sql" +%})
    {% endwith %}
{% else %}
    {% with targets = "targets" %}
    {% include "overlap/" ~ rules.similarity ~ ".sql" +%}
    {% endwith %}
{% endif %}
)

select
    * exclude (open_lanes),
{% if explains %}
    {{ "open_lanes & " ~ rules.primary_lanes ~ " != 0" }} as is_primary,
{% endif %}
    ({{ reached_lanes("overlap") }} & open_lanes)::{{ rules.lanes_type }} as lanes
from compared
where {{ "overlap > 0" if explains else passes("overlap", rules.thresholds[0]) }}
