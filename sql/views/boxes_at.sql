-- boxes_at: `boxes` at another IoU threshold, or in one range.
-- Grain: one row per `box_id`.
-- Reads: `stored_matches`, `stored_boxes`, `boxes`, `lanes`
-- Parameters: iou, range_name := null
-- Access: needs a run with overlaps
{% from "macros/verdicts.jinja" import box_reason, box_verdict %}
{% from "macros/views.jinja" import chosen_lane with context %}
with chosen as ({{ chosen_lane() }}),

found as (
    select
        box_id,
        min(detection_id) as detection_id,
        min(overlap) as overlap
    from stored_matches
    cross join chosen
    where hit_lanes & chosen.bits != 0
    group by box_id
),

judged as (
    select
        box_id,
        nearest_overlap,
        {{ box_verdict("chosen.bits") }} as verdict,
        ({{ box_reason("chosen.bits") }})::varchar as reason
    from (
        select
            * replace (kind::reason as kind),
            if(reason in {{ exclusions | literal }}, reason, null)::reason as exclusion
        from stored_boxes
    ) as stored
    cross join chosen
)

select
    boxes.* replace (
        judged.verdict as verdict,
        judged.reason as reason,
        found.detection_id as detection_id,
        coalesce(found.overlap, judged.nearest_overlap) as overlap
    )
from boxes
inner join judged on boxes.box_id = judged.box_id
left join found on boxes.box_id = found.box_id
