-- ranked_hits: a curve whose hits, in the lane that the views show, are not those that matching counted. There must be
-- none.
-- Grain: at most one row.
-- Reads: `tallies`, `class_curves`
{% from "macros/figures.jinja" import weighted %}
{% set sum_of = "coalesce(sum(amount) filter (where tally = '%s'), 0)::double" %}
with counted as (
    select
        coalesce(class_key, -1) as class_key,
        {{ weighted(sum_of % "tp" ~ " - " ~ sum_of % "group hits", sum_of % "group hits", judging.group_weight) }} as hits
    from tallies
    group by rollup (class_key)
),

ranked as (
    select class_key, sum(found) as hits
    from class_curves
    where threshold_index = {{ matching.primary_threshold }} and range_index in {{ matching.primary_ranges | literal }}
    group by class_key
)

select coalesce(ranked.hits, 0) as ranked, counted.hits as counted
from counted
left join ranked using (class_key)
where
    if(class_key = -1, {{ scoring.is_pooled | literal }}, {{ scoring.has_class_figures | literal }})
    and abs(coalesce(ranked.hits, 0) - counted.hits) > 1e-12::double * counted.hits
order by class_key
limit 1
