-- box_verdicts: what became of each box, in the lane that the views show.
-- Grain: one row per `box_id`.
-- Reads: `pairs`, `matches`, `boxes`
{% from "macros/verdicts.jinja" import box_reason, box_verdict %}
with nearest as (
    select
        box_id,
        bit_or(lanes) as reached_lanes,
        max(overlap) filter (where open_lanes & {{ matching.primary_lanes }} != 0) as nearest_overlap
    from pairs
    group by box_id
),

found as (
    select
        box_id,
        bit_or(hit_lanes) as found_lanes,
        min(detection_id) filter (where hit_lanes & {{ matching.primary_lanes }} != 0) as detection_id,
        min(overlap) filter (where hit_lanes & {{ matching.primary_lanes }} != 0) as overlap
    from matches
    group by box_id
),

judged as (
    select
        boxes.*,
        found.detection_id,
        coalesce(found.overlap, nearest.nearest_overlap) as overlap,
        nearest.nearest_overlap,
        coalesce(found.found_lanes, 0) as found_lanes,
        coalesce(nearest.reached_lanes, 0) as reached_lanes
    from boxes
    left join found using (box_id)
    left join nearest using (box_id)
)

select
    box_id,
    object_row,
    image_key,
    class_key,
    is_copy,
    kind::varchar as kind,
    {{ box_verdict(matching.primary_lanes) }} as verdict,
    ({{ box_reason(matching.primary_lanes) }})::varchar as reason,
    detection_id,
    overlap,
    nearest_overlap,
    counted_lanes,
    found_lanes,
    reached_lanes
from judged
