-- The AP of one task's classes, or with `is_pool` of all classes as one.
-- Grain: one row per (class_key, range_index, threshold_index) with ground truth.
with entries as (
    select
        {{ "-1" if is_pool else "class_key" }} as curve_key,
        score,
        {{ "pool_tie" if is_pool else "class_tie" }} as tie,
        hit_lanes,
        miss_lanes{{ ", is_group_hit" if ranking.is_weighted }}
    from {{ entries }} as entries
{% if is_pool and not rules.pools_empty_classes %}
    semi join totals using (class_key)
{% endif %}
),

targets as (
    select
        class_key as curve_key,
        0 as group_key,
        range_index as track,
        total
    from totals
{% if is_pool %}
    where class_key = -1
{% else %}
    where class_key between {{ bucket.first_class }} and {{ bucket.last_class }}
{% endif %}
),

{% include "rank/average_precision.jinja" +%}

select
    curve_key as class_key,
    track::integer as range_index,
    threshold_index::integer as threshold_index,
    total,
    found,
    ap
from curves
