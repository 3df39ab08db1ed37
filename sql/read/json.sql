-- The wanted keys of JSON objects, by position. An id is text, whether or not it was written in quotes.
{% set types = {"number": "double", "numbers": "double[]", "ids": "varchar[]", "shape": "json"} %}
select
{% for index, kind in kinds.items() %}
    {{ table.names[index] | identifier }}{{ "::varchar" if kind == "shape" }} as c{{ index }}{{ "," if not loop.last }}
{% endfor %}
from read_json(
    {{ table.paths | literal }},
    columns = {
{% for index, kind in kinds.items() %}
        {{ table.names[index] | literal }}: '{{ types.get(kind, "varchar") }}'{{ "," if not loop.last }}
{% endfor %}
    },
    format = '{{ table.layout }}',
    records = true,
    hive_partitioning = false
)
