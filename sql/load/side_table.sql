-- side_table: a table of images or classes, with every column that any such table can have.
-- Grain: that of the source.
-- Reads: a source
{% from "macros/text.jinja" import clean_id %}
select
{% for name, type in columns.items() %}
    {{ "given." ~ name if name in source.columns else "null" }}::{{ type }} as {{ name }},
{% endfor %}
{% for name in source.attributes %}
    given.{{ name | identifier }},
{% endfor %}
    {{ clean_id("given." ~ key) }} as {{ key }}
from ({{ source.select }}) as given
{% if "image_row" in source.columns %}
order by given.image_row, given.image_id
{% endif %}
