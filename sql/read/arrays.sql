-- arrays: the rows or the images of a training loop, in our types.
-- Grain: that of the table.
-- Reads: an Arrow table
select
{% for name in attributes %}
    given.{{ name | identifier }},
{% endfor %}
{% for name, type in types.items() %}
    given.{{ name }}::{{ type }} as {{ name }}{{ "," if not loop.last }}
{% endfor %}
from {{ relation }} as given
