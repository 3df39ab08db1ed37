-- own_columns: a source's own columns, with the value that they are joined by.
-- Grain: a row for each row of the file.
-- Reads: a staged source, and any keys that were read late
select
{% for name in names %}
    {{ "late" if late else "staged" }}.{{ name | identifier }},
{% endfor %}
    {{ pending.key }} as source_row
from {{ pending.rows }} as staged
{% if late %}
inner join {{ late }} as late on {{ pending.file_row }} = late.late_row
{% endif %}
{% if pending.has_repeats %}
qualify row_number() over (partition by {{ pending.key }} order by {{ pending.file_row }}) = 1
{% endif %}
