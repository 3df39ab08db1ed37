-- sampled_points: under one cap, each curve's precision at each recall point that it reaches, and the score of the hit
-- that reaches it. A curve without a hit has only the point 0, whose score is that of the class's first detection.
-- Grain: one row per `class_key`, `range_index`, `threshold_index` and `point`.
-- Reads: `all_outcomes`, `tallies`
{% from "macros/recall_points.jinja" import points_reached %}
{% from "macros/scoring.jinja" import if_in_order %}
{% set curve = "-1" if is_pool else "class_key" %}
with kept as materialized (
    select {{ curve }} as curve_key, score, {{ "pool_tie" if is_pool else "class_tie" }} as tie, 0::bigint as tag, hit_lanes, miss_lanes
    from all_outcomes
    where exclusion is null
{% if cap %}
    qualify row_number() over (partition by pair_key order by score desc, all_outcomes.tie) <= {{ cap }}
{% endif %}
),

entries as (from kept),

targets as (
    select {{ curve }} as curve_key, 0 as hit_group, range_index as variant, 1::double as hit_weight, sum(amount)::double as total
    from tallies
    where tally = 'objects'
    group by all
),

{% include "rank/average_precision.jinja" +%},

first_hits as (
    select curve, reach, score
    from (select curve, {{ points_reached("found / total", ranking.protocol.scoring) }} as reach, min(stretch) as stretch from precisions group by all) as firsts
    inner join (select stretch, score from numbered where hit_lanes != 0) as hits using (stretch)
),

points as (
    select curve, unnest(range(reach - share, reach)) as point, best_precision, score
    from envelope
    inner join first_hits using (curve, reach)
    where {{ if_in_order("true") }}
)

select
    curves.curve_key as class_key, curves.variant as range_index, threshold_index, coalesce(point, 0) as point,
    coalesce(best_precision, 0) as precision,
    coalesce(if(point > 0, points.score, best.score), 0) as score,
    found / curves.total as recall
from curves
inner join numbered_targets using (curve_key, variant)
left join points on first_curve + threshold_index = points.curve
left join (select curve_key, max(score) as score from kept group by curve_key) as best on curves.curve_key = best.curve_key
