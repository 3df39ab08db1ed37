-- known_labels: for each of some columns, whether any of its values is a label of the ground truth.
-- Grain: one row.
-- Reads: a table's first rows, as text; `class_keys`
{% from "macros/text.jinja" import clean_id %}
select
{% for index in columns %}
    bool_or({{ clean_id("c" ~ index) }} in (select label from class_keys)) as c{{ index }}{{ "," if not loop.last }}
{% endfor %}
from ({{ cells }}) as cells
