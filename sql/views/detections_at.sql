-- detections_at: `detections` at another IoU threshold, or in one range.
-- Grain: one row per `detection_id`.
-- Reads: `stored_matches`, `stored_boxes`, `stored_detections`, `detections`, `lanes`, `stored_image_labels`
-- Parameters: iou, range_name := null
-- Access: needs a run with overlaps
{% from "macros/verdicts.jinja" import detection_reason, detection_verdict %}
{% from "macros/views.jinja" import chosen_lane with context %}
with chosen as ({{ chosen_lane() }}),

matched as (
    select
        matches.detection_id,
        min(matches.box_id) as box_id,
        min(matches.overlap) as overlap,
        min(boxes.kind)::reason as kind
    from stored_matches as matches
    inner join stored_boxes as boxes using (box_id)
    cross join chosen
    where matches.lanes & chosen.bits != 0
    group by matches.detection_id
),

judged as (
    select
        detections.detection_id,
        {{ detection_verdict("chosen.bits") }} as verdict,
        ({{ detection_reason(protocol.matching, "chosen.bits", "detections") }})::varchar as reason,
        matched.box_id,
        coalesce(matched.overlap, detections.nearest_overlap) as overlap
    from (select *, if(reason in {{ exclusions | literal }}, reason, null)::reason as exclusion from stored_detections) as detections
    cross join chosen
    left join matched on detections.detection_id = matched.detection_id
    left join {{ "(select * from stored_image_labels limit 0)" if protocol.judging.judges == "related" else "stored_image_labels" }} as verified
        on detections.image_key = verified.image_key{{ " and detections.class_key = verified.class_key" if not protocol.matching.class_agnostic }}
)

select
    detections.* replace (judged.verdict as verdict, judged.reason as reason, judged.box_id as box_id, judged.overlap as overlap)
from detections
inner join judged on detections.detection_id = judged.detection_id
