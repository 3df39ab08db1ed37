-- Detections with the size of their mask or keypoints, and the tight box of it where they have no box of their own.
{% from "macros/masks.jinja" import decoded, with_written_mask %}
with shapes as (
{% if shape == "segmentation" %}
    select
        *,
        {{ decoded() }} as extent
    from ({{ with_written_mask(rows, "all_image_keys") }}) as written
{% else %}
    select
        *,
        list_filter(keypoints, lambda item, place: place % 3 = 1) as across, -- noqa: PRS
        list_filter(keypoints, lambda item, place: place % 3 = 2) as down, -- noqa: PRS
        {
            'x': list_min(across),
            'y': list_min(down),
            'width': list_max(across) - list_min(across),
            'height': list_max(down) - list_min(down),
            'area': (list_max(across) - list_min(across)) * (list_max(down) - list_min(down)),
            'fault': if(isfinite(list_sum(across) + list_sum(down)), null, 'they are missing or not numbers')
        } as extent
    from {{ rows }} as given
{% endif %}
)

select
    detection_id,
    image_key,
    class_key,
    score,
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
    if({{ "shapes.height is null" if data.detections.box_format == "xywh" else "true" }}, extent.{{ measure }}, {{ "shapes." ~ name if data.detections.box_format == "xywh" else "null" }}) as {{ name }},
    {% endfor %}
{% endif %}
    extent.area,
    extent.fault,
    prediction_id as file_row
from shapes
order by detection_id
