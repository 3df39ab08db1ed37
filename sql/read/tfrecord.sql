-- tfrecord: a record's lists as rows. A class id that the label map lacks stays a number.
-- Grain: a row for each entry of the lists.
-- Reads: an Arrow table
{% from "macros/text.jinja" import flag %}
with given as (
    select
{% for name in lists %}
        unnest({{ name }}) as {{ name }},
{% endfor %}
        image_id
    from {{ relation }}
)

select
    image_id,
{% for name in lists if name != "label" %}
    {{ flag(name) if name.endswith("_flag") else name }} as {{ name }},
{% else %}
    0::double as confidence,
{% endfor %}
    coalesce(if(label >= 0, {{ labels | literal }}[least(label, {{ labels | length }}) + 1], null), label::varchar) as label
from given
