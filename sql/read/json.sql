-- json: the wanted keys of JSON objects, by position. An id is text, whether or not it was written in quotes.
-- Grain: a row for each object.
-- Reads: the files
{% set types = {"number": "double", "numbers": "double[]", "ids": "varchar[]", "shape": "json"} %}
select
{% for index, kind in kinds.items() %}
    {% if index in picked %}
    [{% for name in picked[index] %}try_cast({{ names[index] | identifier }} ->> {{ name | literal }} as double){{ ", " if not loop.last }}{% endfor %}]
    {% else %}
    {{ names[index] | identifier }}{{ "::varchar" if kind == "shape" }}
    {% endif %}
        as c{{ index }}{{ "," if not loop.last }}
{% endfor %}
from read_json(
    {{ paths | literal }},
    columns = {
{% for index, kind in kinds.items() %}
        {{ names[index] | literal }}: '{{ "json" if index in picked else types.get(kind, "varchar") }}'{{ "," if not loop.last }}
{% endfor %}
    },
    format = '{{ layout }}',
    records = true,
    hive_partitioning = false
)
