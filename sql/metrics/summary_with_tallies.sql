-- summary: the figures, where some are no plain mean of curves: recall under a lower cap, CorLoc, blends, and those
-- at the best F1.
-- Grain: one row.
-- Reads: `class_curves`, `tallies`, `input_classes`, `best_f1`
{% from "macros/figures.jinja" import corloc, figure_value %}
with by_class as (
    select
        coalesce(class_key, -1) as class_key,
        range_index,
{% for cap in caps %}
        -- The tally is over all thresholds.
        coalesce(sum(amount) filter (where tally = 'hits in {{ cap }}'), 0) / {{ matching.thresholds | length }} as found_in_{{ cap }},
{% endfor %}
        {{ corloc() }} as corloc
    from tallies
    group by grouping sets ((class_key, range_index), (range_index))
)

select
{% for figure in figures %}
    {{ figure_value(figure, matching) }} as {{ figure.name | identifier }}{{ "," if not loop.last }}
{% endfor %}
from (select *, class_key = -1 as is_pool from class_curves full join by_class using (class_key, range_index)) as curves
left join (select class_key, frequency from input_classes) as classes using (class_key)
