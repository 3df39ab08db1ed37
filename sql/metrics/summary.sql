-- The protocol's figures, in its order. A figure without ground truth is null.
{% from "macros/figures.jinja" import figure_value with context %}
{% set caps = rules.recall_caps | map(attribute="cap") | unique | list %}
with by_class as (
    select
        coalesce(class_key, -1) as class_key,
        range_index,
{% for cap in caps %}
        -- The tally is over all thresholds.
        coalesce(sum(amount) filter (where tally = 'hits in {{ cap }}'), 0) / {{ rules.thresholds | length }} as found_in_{{ cap }},
{% endfor %}
        sum(amount) filter (where tally = 'corloc hits') / sum(amount) filter (where tally = 'corloc images') as corloc
    from tallies
    group by grouping sets ((class_key, range_index), (range_index))
),

lanes as (
    select
        *,
        class_key = -1 as is_pool
    from class_curves
    full join by_class using (class_key, range_index)
    left join (select class_key, frequency from input_classes) as classes using (class_key)
)

select
{% for figure in rules.figures %}
    {{ figure_value(figure) }} as {{ figure.name | identifier }}{{ "," if not loop.last }}
{% endfor %}
from lanes
