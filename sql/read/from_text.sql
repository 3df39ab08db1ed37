-- from_text: rows of text, with their numbers and flags converted.
-- Grain: that of the rows.
-- Reads: rows that Python parsed
{% from "macros/text.jinja" import flag %}
select * replace (
{% for name in flags %}
    {{ flag(name) }} as {{ name }},
{% endfor %}
{% for name in numbers %}
    try_cast({{ name }} as double) as {{ name }}{{ "," if not loop.last }}
{% endfor %}
)
from ({{ rows }}) as given
