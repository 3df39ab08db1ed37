-- totals: N, the ground truth that each class's curve is measured against. Class -1 is the pool of all classes.
-- Grain: one row per (class_key, range_index) with N above 0.
{% from "macros/weights.jinja" import weighted with context %}
{% set sum_of = "coalesce(sum(amount) filter (where tally = '%s'), 0)::double" %}
select
    coalesce(class_key, -1) as class_key,
    range_index,
    {{ weighted(sum_of % "objects", sum_of % "groups") }} as total
from tallies
where tally in ('objects', 'groups')
group by grouping sets ((class_key, range_index), (range_index))
