-- Rows of text, with their numbers and flags converted.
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
