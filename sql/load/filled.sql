-- filled: an input table with every optional column, so that later steps need not ask which the input had.
-- Grain: that of the table.
-- Reads: an input table
{% set stored = data.stored_columns(kind) %}
select
{% for name, type in schema.OPTIONAL_COLUMNS.get(kind, {}).items() if name not in stored %}
    {{ schema.ROW_COLUMNS[kind] if name == schema.FILE_ROW_COLUMNS.get(kind) else "null::" ~ type }} as {{ name }},
{% endfor %}
    {{ stored | join(", ") }}{% if kind == "detections" %}, {{ scan_key }} as scan_key{% endif +%}
from {{ rows }}
