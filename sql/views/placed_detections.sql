-- placed_detections: The stored detections with their geometry, by key.
-- Grain: one row per `detection_id`.
-- Reads: `sized_images`, `stored_detections`
-- Access: internal
{% from "geometry/box/shape.jinja" import bounds %}
{% from "macros/views.jinja" import shared_columns with context %}
with placed as (
    select
        detections.* exclude ({{ (("class_key",) + data.detections.box_columns) | join(", ") }}),
        detections.class_key,
        images.image_id,
        images.image_rank,
        coalesce(images.image_row, 0) as image_row,
        images.image_width,
        images.image_height,
        {{ bounds(data.placing("detections", protocol.geometry)) }}
    from {{ "wide" if name == "full_detections" else "stored" }}_detections as detections
    inner join sized_images as images on detections.image_key = images.image_key
)

select
    * exclude (x_min, x_max, y_min, y_max),
    {{ shared_columns("placed") }}
from placed
