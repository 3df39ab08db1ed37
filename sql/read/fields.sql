-- fields: a table's rows under our column names, then the user's own columns.
-- Grain: that of the table.
-- Reads: a table's columns by position
{% from "macros/text.jinja" import flag, truth_value %}
select
{% for name, value in constants.items() %}
    {{ value | literal }} as {{ name }},
{% endfor %}
{% for name, index in attributes.items() %}
    c{{ index }} as {{ name | identifier }},
{% endfor %}
{% for name, (index, place) in fields_at.items() %}
    {% set column = "c" ~ index %}
    {% if place == 4 %}
    if(len({{ column }}) = 4, {{ column }}[4], null)
    {% elif place == 1 and "label" in constants %}
    -- Without a class, only this tells a cell that cannot be read from an empty one.
    if(len({{ column }}) > 0, coalesce({{ column }}[1], 'infinity'::double), null)
    {% elif place %}
    {{ column }}[{{ place }}]
    {% elif kinds[index] == "flag" %}
    {{ flag(column) }}
    {% elif kinds[index] == "truth" %}
    {{ truth_value(column) }}
    {% elif kinds[index] == "integer" %}
    try_cast({{ column }} as integer)
    {% else %}
    {{ column }}
    {% endif %}
        as {{ name }}{{ "," if not loop.last }}
{% endfor %}
from ({{ relation }}) as given
{% if skips_blank_rows %}
-- A spreadsheet saves an empty row as bare delimiters.
where
{% for index in kinds | sort %}
    {{ "or " if not loop.first }}c{{ index }} is not null
{% endfor %}
{% endif %}
