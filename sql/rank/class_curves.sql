-- class_curves: the AP of one task's classes or, with the class -1, of all classes as one curve.
-- Grain: one row per `class_key`, `range_index` and `threshold_index` that has ground truth.
-- Reads: the outcomes of those classes, `tallies`
{% set curve, ranges = "-1" if is_pool else "class_key", ranking.ranges | literal %}
with to_find as (
    select * from tallies where tally in ('objects', 'groups') and class_key between {{ classes | join(" and ") }}
),

entries as (
    select {{ curve }} as curve_key, score, {{ tie }} as tie, {{ "is_group_hit" if ranking.is_weighted else 0 }}::bigint as tag, hit_lanes, miss_lanes
    from {{ outcomes }} as outcomes {{ "semi join to_find using (class_key)" if not keeps_empty_classes }}
),

targets as (
    select
        {{ curve }} as curve_key, 0 as hit_group, list_position({{ ranges }}, range_index) - 1 as variant, 1::double as hit_weight,
        sum(if(tally = 'objects', amount, 0))::double + sum(if(tally = 'groups', amount, 0))::double * {{ ranking.group_weight | literal }} as total
    from to_find
    where range_index in {{ ranges }}
    group by all
),

{% include "rank/average_precision.jinja" +%}

select curve_key as class_key, {{ ranges }}[variant + 1]::integer as range_index, threshold_index::integer as threshold_index, total, found, ap
from curves
