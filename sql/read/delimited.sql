-- delimited: a CSV file's columns by position. Only numbers are converted, so an id keeps its spelling.
-- Grain: a row for each record.
-- Reads: the file
{% from "macros/cells.jinja" import numbers %}
select
{% for index, kind in kinds.items() %}
    {% if kind == "numbers" %}
    {{ numbers("c" ~ index) }} as c{{ index }}{{ "," if not loop.last }}
    {% else %}
    c{{ index }}{{ "," if not loop.last }}
    {% endif %}
{% endfor %}
from read_csv(
    {{ file | literal }},
    columns = {
{% for name in names %}
        'c{{ loop.index0 }}': '{{ "double" if kinds.get(loop.index0) == "number" else "varchar" }}'{{ "," if not loop.last }}
{% endfor %}
    },
    skip = {{ skip }},
    delim = {{ delimiter | literal }},
    decimal_separator = {{ decimal_mark | literal }},
{% if longest_line %}
    max_line_size = {{ longest_line }},
    -- A whole multiple of the line size, or the parallel reader fails on any file longer than one buffer.
    buffer_size = {{ longest_line }},
{% endif %}
{% if not has_returns %}
    new_line = '\n',
{% endif %}
    header = true,
    quote = '"',
    escape = '"',
    compression = 'none',
    auto_detect = false,
    hive_partitioning = false
)
