-- parsed_blocks: rows that Python parsed. Each line of the file has a block of them, as a list for each column.
-- Grain: a row for each of those rows.
-- Reads: the file
select
{% for name in columns %}
    unnest(c{{ loop.index0 }}) as {{ name | identifier }}{{ "," if not loop.last }}
{% endfor %}
from read_json(
    {{ file | literal }},
    columns = { {% for type in columns.values() %}'c{{ loop.index0 }}': '{{ type }}[]'{{ ", " if not loop.last }}{% endfor %} },
    format = 'newline_delimited',
    maximum_object_size = {{ [2 * longest_line, 2 ** 20] | max }},
    hive_partitioning = false
)
