-- slice_boxes: The boxes as a slice's expressions see them.
-- Grain: one row per `box_id`.
-- Reads: `placed_boxes`, `stored_classes`
-- Access: internal
{% from "macros/views.jinja" import geometry, own_columns with context %}
select
    boxes.image_key,
    boxes.class_key,
    boxes.counted_lanes,
    boxes.kind is not null as is_group_box,
    {{ geometry("boxes") }},
    boxes.box_id,
    boxes.object_id,
    annotated.label as annotated_label,
    boxes.is_copy,
    coalesce(boxes.kind, 'ordinary') as kind
    {{ own_columns("objects", "boxes") }}
from placed_boxes as boxes
left join stored_classes as annotated on boxes.annotated_key = annotated.class_key
