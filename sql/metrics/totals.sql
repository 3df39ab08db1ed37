-- totals: N, the ground truth that each class's curve is measured against. Class -1 is the pool of all classes.
-- Grain: one row per (class_key, range_index) with N above 0.
select
    coalesce(class_key, -1) as class_key,
    range_index,
    coalesce(sum(amount) filter (where tally = 'objects'), 0)::double
    + coalesce(sum(amount) filter (where tally = 'groups'), 0)::double * {{ rules.group_weight | literal }} as total
from tallies
where tally in ('objects', 'groups')
group by grouping sets ((class_key, range_index), (range_index))
