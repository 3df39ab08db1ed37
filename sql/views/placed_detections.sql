-- placed_detections: The stored detections with their geometry, by key.
-- Grain: one row per `detection_id`.
-- Reads: `sized_images`, `stored_detections`
-- Access: internal
{% from "geometry/box/shape.jinja" import bounds %}
{% from "macros/views.jinja" import shared_columns with context %}
{% set placing = data.placing("detections", protocol.geometry) %}
with placed as (
    select
        detections.* exclude ({{ (("class_key",) + placing.replaced) | join(", ") }}),
        detections.class_key,
{# A file without rows need not have the columns of the shape. #}
{% for name in protocol.geometry.measured_columns("detections") if name not in data.detections.columns %}
        null::{{ schema.OPTIONAL_COLUMNS.detections[name] }} as {{ name }},
{% endfor %}
        images.image_id,
        images.image_rank,
        coalesce(images.image_row, 0) as image_row,
        images.image_width,
        images.image_height,
        {{ bounds(placing) }}
    from {{ "wide" if name == "full_detections" else "stored" }}_detections as detections
    inner join sized_images as images on detections.image_key = images.image_key
)

select
    * exclude (x_min, x_max, y_min, y_max),
    {{ shared_columns("placed") }}
from placed
