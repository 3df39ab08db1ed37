-- measured_detections: detections with the size of their mask or keypoints, and the tight box of it where they have no
-- box of their own.
-- Grain: one row per `detection_id`.
-- Reads: the detections with their geometry's bounds
{% set has_boxes = data.detections.box_format == "xywh" %}
with shapes as ({{ bounds }})

select
    detection_id,
    image_key,
    class_key,
    score,
    {{ "shapes.height is not null" if has_boxes else "false" }} as has_own_box,
{% for name in data.detections.columns if name != "area" %}
    {{ name }},
{% endfor %}
{% if box_format == "xyxy" %}
    extent.x / mask_width as x_min,
    extent.y / mask_height as y_min,
    (extent.x + extent.width) / mask_width as x_max,
    (extent.y + extent.height) / mask_height as y_max,
{% else %}
    {% for name, measure in (("x_min", "x"), ("y_min", "y"), ("width", "width"), ("height", "height")) %}
    if(has_own_box, {{ "shapes." ~ name if has_boxes else "null" }}, extent.{{ measure }}) as {{ name }},
    {% endfor %}
{% endif %}
    extent.area,
    extent.fault,
    prediction_id as file_row
from shapes
