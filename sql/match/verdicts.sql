-- verdicts: why each detection was judged as it was, in the lane that the views show. The nearest box is the one of its
-- class that it overlaps most.
-- Grain: one row per `detection_id`.
-- Reads: `pairs`, `matches`, `boxes`, `outcomes`
{% from "macros/closeness.jinja" import closeness, closest_box %}
{% from "macros/verdicts.jinja" import detection_reason %}
with nearest as (
    select
        detection_id,
        bit_or(lanes) as reached_lanes,
        max(if(open_lanes & {{ matching.primary_lanes }} != 0, overlap, null)) as nearest_overlap,
        {{ closest_box("max(if(open_lanes & %d != 0, %s, null))" % (matching.primary_lanes, closeness("overlap", "box_id"))) }} as nearest_box_id
    from pairs
    group by detection_id
),

matched as (
    select
        matches.detection_id,
        matches.box_id,
        matches.overlap,
        boxes.kind
    from matches
    inner join boxes using (box_id)
    where matches.lanes & {{ matching.primary_lanes }} != 0
)

select
    outcomes.detection_id,
    {{ detection_reason(matching, matching.primary_lanes, "outcomes", "outcomes") }} as reason,
    matched.box_id,
    coalesce(matched.overlap, nearest_overlap) as overlap,
    nearest_box_id,
    nearest_overlap,
    outcomes.hit_lanes,
    outcomes.miss_lanes,
    reached_lanes::{{ matching.lanes_type }} as reached_lanes
from outcomes
left join (from nearest left join matched using (detection_id)) as matched using (detection_id)
