-- first_row: the first of a source's rows that meets one check.
-- Grain: at most one row.
-- Reads: a staged source
{% from "macros/row_checks.jinja" import conditions %}
select
    columns(lambda name: not list_contains({{ part.source.attributes | list | literal }}::varchar[], name)),
    {{ part.file_row }} as file_row
from {{ part.name }}
{% for line in conditions(kind, part.source).splitlines() if line.startswith(check ~ ": ") %}
where {{ line.split(": ", 1)[1] }}
{% endfor %}
order by {{ schema.ROW_COLUMNS[kind] }}
limit 1
