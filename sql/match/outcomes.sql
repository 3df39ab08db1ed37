-- outcomes: the lanes in which each detection is a hit, and those in which it is a false positive. In any other lane
-- it is ignored. The ties give its rank among equal scores.
-- Grain: one row per judged detection, which keeps its id only if verdicts are wanted.
-- Reads: `judged`, and the matches with one row for each detection
{% from "macros/scoring.jinja" import packed, size_lanes %}
with settled as (
    select
        judged.*,
        coalesce(matched.is_group_hit, false) as is_group_hit,
        coalesce(matched.hit_lanes, 0)::{{ matching.lanes_type }} as hit_lanes,
        if(exclusion is null, {{ size_lanes(matching) }} & open_lanes & ~coalesce(matched.lanes, 0), 0)::{{ matching.lanes_type }} as miss_lanes
    from judged
    left join {{ matches }} as matched using (detection_id)
)

select
{% for name, key in ties.items() %}
    {{ packed(key) }} as {{ name }},
{% endfor %}
    class_key, score, exclusion, hit_lanes, miss_lanes{% for name in also %}, {{ name }}{% endfor +%}
from settled
