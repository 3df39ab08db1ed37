-- The user's columns in their types. A JSON list or object stays JSON text.
select
{% for name, kind in kinds.items() %}
    {% set column = name | identifier %}
    {% if kind == "typed" %}
    {{ column }},
    {% elif types[name] == "double" %}
    try_cast(replace({{ column }}::varchar, ',', '.') as double) as {{ column }},
    {% elif types[name] != "varchar" %}
    try_cast(trim({{ column }}::varchar) as {{ types[name] }}) as {{ column }},
    {% elif kind == "json" %}
    {{ column }} ->> '$' as {{ column }},
    {% else %}
    nullif(trim({{ column }}::varchar), '') as {{ column }},
    {% endif %}
{% endfor %}
    source_row
from ({{ rows }}) as given
