-- detections: Every input detection, with its verdict and the reason for it.
-- Grain: one row per `detection_id`.
-- Reads: `full_detections`, `stored_classes`
{% from "macros/views.jinja" import geometry, own_columns with context %}
select
    detections.detection_id,
    detections.image_id,
    classes.label,
    classes.name,
    detections.score,
{% if is_run %}
    detections.verdict,
    detections.reason,
    detections.box_id,
    detections.overlap,
    detections.nearest_box_id,
{% endif %}
    {{ geometry("detections") }}
    {{ own_columns("detections", "detections") }}
from full_detections as detections
inner join stored_classes as classes on detections.class_key = classes.class_key
