-- placed_objects: The stored objects with their geometry, by key.
-- Grain: one row per `object_row`.
-- Reads: `stored_objects`, `sized_images`
-- Access: internal
{% from "geometry/box/shape.jinja" import bounds %}
{% from "macros/views.jinja" import shared_columns with context %}
{% set placing = data.placing("objects", protocol.geometry) %}
with placed as (
    select
        objects.* exclude ({{ (("image_key",) + placing.replaced) | join(", ") }}),
{% if "object_id" not in data.objects.columns %}
        objects.object_row as object_id,
{% endif %}
        objects.image_key,
        images.image_width,
        images.image_height,
        {{ bounds(placing) }}
    from stored_objects as objects
    inner join sized_images as images on objects.image_key = images.image_key
)

select
    * exclude (x_min, x_max, y_min, y_max),
    {{ shared_columns("placed") }}
from placed
