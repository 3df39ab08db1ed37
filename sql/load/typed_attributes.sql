-- typed_attributes: the user's columns in their types. A JSON list or object stays JSON text. NaN is missing, but "nan"
-- can be a word.
-- Grain: that of the rows.
-- Reads: a source's own columns
{% from "macros/text.jinja" import is_nan %}
select
{% for name, kind in kinds.items() %}
    {% set column = "given." ~ name | identifier %}
    {% set text = "trim(%s::varchar)" % column %}
    {% if kind == "typed" %}
    {{ column }}
    {% elif name not in types %}
    null::varchar
    {% elif types[name] != "varchar" %}
    try_cast(if({{ is_nan(text) }}, null, replace({{ text }}, ',', '.')) as {{ types[name] }})
    {% elif kind == "json" %}
    nullif({{ column }} ->> '$', 'NaN')
    {% else %}
    nullif(nullif({{ text }}, ''), 'NaN')
    {% endif %}
        as {{ name | identifier }},
{% endfor %}
    source_row
from ({{ rows }}) as given
