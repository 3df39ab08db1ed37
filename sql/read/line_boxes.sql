-- line_boxes: the box of each line, as its four values stand. A polygon gives the box that encloses it.
-- Grain: that of the lines.
-- Reads: numbered lines
{% set end = -2 if has_score else -1 %}
select
    file_index,
    line,
    numbers,
    stem as image_id,
    label,
{% if has_score %}
    numbers[{{ -1 if first == 1 else 1 }}] as score,
{% endif %}
{% for name in schema.BOX_COLUMNS[box_format] %}
    {% if polygons %}
        {% set axis = "list_slice(numbers, " ~ (loop.index0 % 2 + 1) ~ ", " ~ end ~ ", 2)" %}
    case
        when len(numbers) < 6 then numbers[{{ loop.index }}]
        {% if polygons == "xyxy" %}
        else {{ "list_min" if loop.index < 3 else "list_max" }}({{ axis }})
        {% elif loop.index < 3 %}
        else (list_min({{ axis }}) + list_max({{ axis }})) / 2
        {% else %}
        else list_max({{ axis }}) - list_min({{ axis }})
        {% endif %}
    end as {{ name }},
    {% else %}
    numbers[{{ first + loop.index0 }}] as {{ name }},
    {% endif %}
{% endfor %}
    is_difficult::tinyint as difficult_flag
from {{ lines }}
