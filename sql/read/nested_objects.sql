-- nested_objects: each image's objects as rows. An image without any keeps one row of nulls.
-- Grain: a row for each object.
-- Reads: a table with a column of objects
select
{% for name, shown in outer.items() %}
    given.{{ name | identifier }} as {{ shown | identifier }},
{% endfor %}
{% if picture %}
    given.{{ picture | identifier }}.path as {{ picture | identifier }},
{% endif %}
{% for name, shown in members.items() %}
    {% set items = "list_transform(given.objects, lambda item: item.%s)" if is_list else "given.objects.%s" %}
    {% set items = items % (name | identifier) %}
    unnest(list_resize(coalesce({{ items }}, []), greatest(len({{ items }}), 1))) as {{ shown | identifier }}{{ "," if not loop.last }}
{% endfor %}
from {{ relation }} as given
