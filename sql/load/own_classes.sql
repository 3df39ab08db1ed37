-- own_classes: the categories that a file of predictions lists.
-- Grain: a row for each category.
-- Reads: the file's categories
{% from "macros/text.jinja" import clean_id %}
select
    {{ clean_id("given.label") }} as own_label,
    coalesce(trim(given.name), own_label) as own_name
from ({{ rows }}) as given
where own_label is not null
