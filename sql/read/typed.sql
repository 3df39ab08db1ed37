-- typed: a typed table's columns by position. A value that is no number becomes null, which the row checks report.
-- Parquet cannot hold a duration, so it becomes seconds.
-- Grain: that of the table.
-- Reads: a Parquet file or an Arrow table
{% from "macros/cells.jinja" import numbers %}
select
{% for index, kind in kinds.items() %}
    {% set column = names[index] | identifier %}
    {% if kind == "id" or (kind == "shape" and types[index] == "VARCHAR") %}
    {{ column }}::varchar
    {% elif kind == "shape" %}
    to_json({{ column }})::varchar
    {% elif index in picked %}
    [{% for name in picked[index] %}try_cast({{ column }}.{{ name | identifier }} as double){{ ", " if not loop.last }}{% endfor %}]
    {% elif kind == "numbers" and not types[index].endswith("]") %}
    {{ numbers(column ~ "::varchar") }}
    {% elif kind in ("number", "numbers") %}
    try_cast({{ column }} as double{{ "[]" if kind == "numbers" }})
    {% elif types[index] == "INTERVAL" %}
    epoch({{ column }})
    {% elif "INTERVAL" in types[index] or "UNION" in types[index] %}
    {{ column }}::varchar
    {% else %}
    {{ column }}
    {% endif %}
        as c{{ index }}{{ "," if not loop.last }}
{% endfor %}
from {{ relation }}
