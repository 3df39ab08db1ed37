-- boxes: Every ground-truth box after expansion, with its verdict and the reason for it.
-- Grain: one row per `box_id`.
-- Reads: `placed_boxes`, `stored_images`, `stored_classes`
-- Access: needs a run
{% from "macros/views.jinja" import geometry, own_columns with context %}
select
    boxes.box_id,
    boxes.object_id,
    images.image_id,
    classes.label,
    classes.name,
    coalesce(annotated.label, classes.label) as annotated_label,
    boxes.is_copy,
    coalesce(boxes.kind, 'ordinary') as kind,
    boxes.verdict,
    boxes.reason,
    boxes.detection_id,
    boxes.overlap,
    {{ geometry("boxes") }}
    {{ own_columns("objects", "boxes") }}
from placed_boxes as boxes
inner join stored_images as images on boxes.image_key = images.image_key
inner join stored_classes as classes on boxes.class_key = classes.class_key
left join stored_classes as annotated on boxes.annotated_key = annotated.class_key
