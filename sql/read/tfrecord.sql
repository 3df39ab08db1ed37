-- A record's lists as rows. A class id that the label map lacks stays a number.
{% from "macros/text.jinja" import flag %}
with given as (
    select
{% for name in fields %}
        unnest({{ name }}) as {{ name }},
{% endfor %}
        image_id
    from {{ relation }}
)

select
    image_id,
{% for name in fields if name != "label" %}
    {{ flag(name) if name.endswith("_flag") else name }} as {{ name }},
{% else %}
    0::double as confidence,
{% endfor %}
    coalesce(if(label >= 0, {{ labels | literal }}[least(label, {{ labels | length }}) + 1], null), label::varchar) as label
from given
