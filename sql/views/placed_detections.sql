-- placed_detections: The stored detections with their geometry, by key.
-- Internal.
{% from "macros/geometry.jinja" import rectangle, shared_columns with context %}
with placed as (
    select
        detections.* exclude ({{ (("class_key",) + data.detections.box_columns) | join(", ") }}),
        detections.class_key,
        images.image_id,
        images.image_rank,
        coalesce(images.image_row, 0) as image_row,
        images.width as image_width,
        images.height as image_height,
        {{ rectangle("detections", "detections") }}
    from {{ "wide" if is_wide is defined else "stored" }}_detections as detections
    inner join stored_images as images on detections.image_key = images.image_key
)

select
    * exclude (x_min, x_max, y_min, y_max),
    {{ shared_columns("placed") }}
from placed
