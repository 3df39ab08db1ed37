-- best_f1: the classes' mean precision and recall at the confidence of the best mean F1, as Ultralytics finds it. It tries
-- 1,000 confidences, interpolates between the detections on either side of each, and smooths F1 over 101 of them.
-- Grain: at most one row.
-- Reads: the outcomes, `tallies`
{% from "macros/scoring.jinja" import exact_mean %}
{% set last, half_window, lanes = 999, 50, matching.lanes(0, matching.primary_threshold) %}
{% macro confidence(step) %}if({{ step }} = {{ last }}, 1, {{ step }} * {{ (1 / last) | literal }}){% endmacro %}
with to_find as materialized (
    select class_key, sum(amount)::double as total from tallies where tally = 'objects' and range_index = 0 group by class_key
),

-- Detections need no sorting: each is counted at the highest confidence that it reaches, or at -1.
bands as (
    select
        class_key,
        nearest - ({{ confidence("nearest") }} > score)::integer as step,
        count(*) as detections,
        count_if(is_hit) as hits,
        min(score) as lowest,
        max({'score': score, 'rank': -class_tie, 'is_hit': is_hit}) as best
    from (
        select class_key, score, class_tie, hit_lanes & {{ lanes }} != 0 as is_hit, (least(greatest(score, 0), 1) * {{ last }})::integer as nearest
        from {{ outcomes }} as outcomes
        where (hit_lanes | miss_lanes) & {{ lanes }} != 0
    ) as judged
    group by all
),

-- The last detection of a band is the last one kept at every confidence down to the next band.
stretches as (
    select
        class_key, step, lowest, total,
        (sum(detections) over downwards)::double as kept,
        (sum(hits) over downwards)::double as found,
        lead(step, 1, -1) over downwards as next_step,
        lead(best) over downwards as next_best
    from bands
    inner join to_find using (class_key)
    window downwards as (partition by class_key order by step desc)
),

points as (
    select
        step,
        found / kept + towards_next * ((found + next_hit) / (kept + 1) - found / kept) as precision,
        (found + towards_next * next_hit) / total as recall
    from (
        select
            *,
            coalesce((lowest - {{ confidence("step") }}) / (lowest - next_best['score']), 0) as towards_next,
            coalesce(next_best['is_hit'], false)::integer as next_hit
        from (select * exclude (step), unnest(range(next_step + 1, step + 1)) as step from stretches) as spread
    ) as placed
    -- Above its best score a class has precision 1, unless it has no detections at all.
    union all
    select unnest(range(top_step + 1, {{ last + 1 }})), 1, 0
    from (select max(step) as top_step from stretches group by class_key) as tops
    union all
    select steps.range, 0, 0
    from (select * from to_find anti join bands using (class_key)) as unpredicted
    cross join range({{ last + 1 }}) as steps
),

means as materialized (
    select
        step,
        {{ exact_mean("precision") }} as precision,
        {{ exact_mean("recall") }} as recall,
        sum((2 * points.precision * points.recall / (points.precision + points.recall + 1e-16::double) * {{ 2 ** 50 }}::double)::bigint) as f1
    from points
    group by step
)

select
    min(own.precision) as best_precision,
    min(own.recall) as best_recall
from means as own
cross join range(-{{ half_window }}, {{ half_window + 1 }}) as shifts
inner join means as near on near.step = least(greatest(own.step + shifts.range, 0), {{ last }})
group by own.step
order by sum(near.f1) desc, own.step
limit 1
