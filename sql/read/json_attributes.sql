-- json_attributes: the user's own keys of each object, as JSON, in file order.
-- Grain: a row for each object.
-- Reads: the files
with found as (
    select
        json_extract(json, [
{% for name, key in keys.items() %}
            {{ (("/attributes/" if name in flattened else "/") ~ key.replace("~", "~0").replace("/", "~1")) | literal }}{{ "," if not loop.last }}
{% endfor %}
        ]) as items
    from read_json_objects({{ paths | literal }}, format = '{{ layout }}', hive_partitioning = false)
)

select
{% for name in keys %}
    nullif(items[{{ loop.index }}]::varchar, 'null') as {{ name | identifier }}{{ "," if not loop.last }}
{% endfor %}
from found
