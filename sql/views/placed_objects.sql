-- placed_objects: The stored objects with their geometry, by key.
-- Internal.
{% from "macros/geometry.jinja" import rectangle, shared_columns with context %}
with placed as (
    select
        objects.* exclude ({{ (("image_key",) + data.objects.box_columns) | join(", ") }}),
{% if "object_id" not in data.objects.columns %}
        objects.object_row as object_id,
{% endif %}
        objects.image_key,
        images.width as image_width,
        images.height as image_height,
        {{ rectangle("objects", "objects") }}
    from stored_objects as objects
    inner join stored_images as images on objects.image_key = images.image_key
)

select
    * exclude (x_min, x_max, y_min, y_max),
    {{ shared_columns("placed") }}
from placed
