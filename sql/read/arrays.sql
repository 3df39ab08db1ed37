-- arrays: per-image lists, as one row for each box.
-- Grain: a row for each box.
-- Reads: an Arrow table
{% from "macros/text.jinja" import flag %}
with boxes as (
    select
        image_id,
{% for name in ours + attributes | list %}
        unnest({{ name | identifier }}) as {{ name | identifier }},
{% endfor %}
        unnest(box_values) as box_values
    from {{ relation }}
)

select
    image_id,
{% for name in attributes %}
    {{ name | identifier }},
{% endfor %}
{% for name in ours %}
    {% if name == "label" %}
    label::varchar as label,
    {% elif name.endswith("_flag") %}
    {{ flag(name) }} as {{ name }},
    {% else %}
    try_cast({{ name }} as double) as {{ name }},
    {% endif %}
{% endfor %}
{% for name in schema.BOX_COLUMNS.xyxy %}
    box_values[{{ loop.index }}] as {{ name }}{{ "," if not loop.last }}
{% endfor %}
from boxes
