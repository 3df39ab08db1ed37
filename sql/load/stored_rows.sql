-- stored_rows: a stored table as a reader would give it: with ids for keys, in file order, and without what old
-- predictions added.
-- Grain: that of the table.
-- Reads: a stored table
{% set own = data.table(kind).attributes %}
select
{% for name in own %}
    stored.{{ name | identifier }},
{% endfor %}
{% if kind == "images" %}
    image_id, image_row, width, height, file_name, in_truth, is_selected
from {{ relation }} as stored
where in_truth or detection_count = 0 or object_count > 0 or coalesce(width::varchar, file_name{% for name in own %}, stored.{{ name | identifier }}::varchar{% endfor %}) is not null
{% elif kind == "classes" %}
    label, name, frequency, description_type, is_listed, in_hierarchy
from {{ relation }} as stored
where in_hierarchy or object_count > 0 or name != label{{ " or is_listed" if data.lists_classes }}
{% else %}
    {% for name in data.stored_columns(kind) if name not in ("image_key", "class_key") %}
    stored.{{ name }},
    {% endfor %}
    -- A list lookup keeps the order of the rows, where a join would not.
    getvariable('stored_image_ids')[image_key + 1] as image_id,
    getvariable('stored_labels')[class_key + 1] as label
from {{ relation }} as stored
{% endif %}
