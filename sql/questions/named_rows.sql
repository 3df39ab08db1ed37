-- named_rows: rows of figures, in the order of a slice and under the names of its groups and classes.
-- Grain: that of the rows.
-- Reads: `stored_classes`, the rows
{% from "macros/slices.jinja" import named_keys %}
select {{ named_keys(slice) }}{% for name in columns %}figures.{{ name }}{{ ", " if not loop.last }}{% endfor +%}
from ({{ rows }}) as figures
left join stored_classes as classes on figures.row_class = classes.class_key
order by figures.group_key, figures.row_class nulls first
