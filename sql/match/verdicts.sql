-- verdicts: why each detection was judged as it was, in the lane that the views show.
-- Grain: one row per detection_id. The nearest box is the one of its class that it overlaps most.
{% from "macros/verdicts.jinja" import detection_reason %}
with nearest as (
    select
        detection_id,
        bit_or(lanes) as reached_lanes,
        max(overlap) filter (where is_primary) as nearest_overlap
    from pairs
    group by detection_id
),

nearest_boxes as (
    select
        detection_id,
        min(reached_lanes) as reached_lanes,
        min(nearest_overlap) as nearest_overlap,
        min(box_id) filter (where is_primary and overlap = nearest_overlap) as nearest_box_id
    from pairs
    inner join nearest using (detection_id)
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
    where matches.lanes & {{ rules.primary_lanes }} != 0
)

select
    outcomes.detection_id,
    {{ detection_reason(rules.primary_lanes, "outcomes") }} as reason,
    matched.box_id,
    coalesce(matched.overlap, nearest_overlap) as overlap,
    nearest_box_id,
    nearest_overlap,
    outcomes.hit_lanes::bigint as hit_lanes,
    outcomes.miss_lanes::bigint as miss_lanes,
    coalesce(reached_lanes, 0) as reached_lanes
from outcomes
left join matched using (detection_id)
left join nearest_boxes using (detection_id)
left join {{ "(from verified limit 0)" if rules.judges == "related" else "verified" }} as verified using (pair_key)
