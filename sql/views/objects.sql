-- objects: The ground truth as annotated, before expansion. An OmniLabel box has a row for each description.
-- Grain: a row for each object and class.
-- Reads: `placed_objects`, `stored_images`, `stored_classes`
{% from "macros/views.jinja" import geometry, own_columns with context %}
select
    objects.object_id,
    images.image_id,
    classes.label,
    classes.name,
    {{ geometry("objects") }}
    {{ own_columns("objects", "objects") }}
from placed_objects as objects
inner join stored_images as images on objects.image_key = images.image_key
inner join stored_classes as classes on objects.class_key = classes.class_key
