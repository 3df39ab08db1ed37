-- stored_attributes: the user's columns of a stored table, with the value that they are joined by.
-- Grain: one row per `source_row`.
-- Reads: a stored table
{% set file_row = {"images": "image_id", "classes": "label"}.get(kind) or schema.FILE_ROW_COLUMNS.get(kind) %}
{% set has_repeats = kind in schema.FILE_ROW_COLUMNS and file_row in data.table(kind).columns %}
select {{ "distinct" if has_repeats }}
{% for name in data.table(kind).attributes %}
    {{ name | identifier }},
{% endfor %}
    {{ file_row if has_repeats or kind in ("images", "classes") else schema.ROW_COLUMNS[kind] }} as source_row
from {{ relation }}
