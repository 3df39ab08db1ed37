-- staged: one source's rows. Detections get their keys here, in the scan; an id that is not found is kept as written.
-- Grain: that of the source.
-- Reads: a source, which may read `image_keys`
{% from "macros/text.jinja" import clean_id %}
select
{% if kind == "detections" %}
    {% for key, written, id, type, table in (
        ("image_key", "written_image", "image_id", "image_code", "images"),
        ("class_key", "written_label", "label", "class_code", "classes"),
    ) %}
    {{ "null" if is_rewritten[table] else "enum_code(try_cast(given." ~ id ~ " as " ~ type ~ "))" }}::integer as {{ key }},
    case when {{ key }} is null then given.{{ id }} end as {{ written }},
    {% endfor %}
{% else %}
    {{ clean_id("given.image_id") }} as image_id,
    {{ clean_id("given.label") }} as label,
{% endif %}
{% for name in {"detections": ["score"], "labels": ["confidence"]}.get(kind, []) + box | list + source.columns + source.attributes | list %}
    {% if name in ("subject_label", "object_label") %}
    {{ clean_id("given." ~ name) }} as {{ name }}{{ "," if not loop.last }}
    {% elif name == "segmentation" and kind == "objects" and "mask_width" not in source.columns %}
    -- Tools that draw only boxes write an empty list.
    if(given.segmentation in ('[]', '[[]]', '{}', '""', ''), null, given.segmentation) as segmentation{{ "," if not loop.last }}
    {% else %}
    given.{{ name | identifier }}{{ "," if not loop.last }}
    {% endif %}
{% endfor %}
from ({{ source.select }}) as given
