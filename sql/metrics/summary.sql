-- summary: the protocol's figures, each a mean over some curves. One without ground truth is null.
-- Grain: one row.
-- Reads: `class_curves`, `input_classes`
{% from "macros/scoring.jinja" import mean_of_curves %}
select
{% for figure in figures %}
    {{ ", " if not loop.first }}{{ mean_of_curves(figure, matching) }} as {{ figure.name | identifier }}
{% endfor %}
from (select *, class_key = -1 as is_pool from class_curves) as curves
left join (select class_key, frequency from input_classes) as classes using (class_key)
