-- Each curve as steps along recall. `share` is a step's width, in hits or in recall points.
-- Grain: one row per step of each row of `precisions`.
{% set keys = "curve_key, group_key, track, threshold_index, is_boosted, total, found" %}
{% if rules.interpolation == "sampled" %}
with points as (
    select
        total,
        unnest({{ rules.recall_points | literal }}) as recall,
        ceil(recall * total) as about
    from (select distinct total from targets) as totals
),

-- The first hit whose recall reaches each point. The division decides, as it does in the references.
firsts as (
    select
        total,
        greatest(about + case when (about - 1) / total >= recall then -1 when about / total < recall then 1 else 0 end, 1)::bigint as first_hit,
        count(*) as share
    from points
    group by all
),

grids as (
    select
        total,
        list({'first_hit': first_hit, 'last_hit': last_hit, 'share': share} order by first_hit) as grid
    from (
        select *, lead(first_hit - 1, 1, total::bigint) over (partition by total order by first_hit) as last_hit from firsts
    ) as spans
    group by total
),

spread as (
    select
        {{ keys }},
        precisions,
        unnest(list_filter(grid, lambda span: span.first_hit <= found), recursive := true)
    from precisions
    inner join grids using (total)
)

select
    {{ keys }},
    first_hit as step,
    share,
    list_max(precisions[first_hit:last_hit]) as step_precision
from spread
{% elif ranking.resolution %}
-- Long curves in a bounded number of steps. That is exact for short ones, and close enough to draw or to resample.
with spread as (
    select
        *,
        (len(precisions) - 1) // {{ ranking.resolution }} + 1 as stride,
        unnest(range(1, len(precisions) + 1, (len(precisions) - 1) // {{ ranking.resolution }} + 1)) as step
    from precisions
)

select
    {{ keys }},
    step,
    {{ "list_sum(weights[step:step + stride - 1])" if ranking.is_weighted else "least(stride, len(precisions) - step + 1)" }} as share,
    list_{{ "avg" if rules.interpolation == "none" else "max" }}(precisions[step:step + stride - 1]) as step_precision
from spread
{% else %}
select
    {{ keys }},
    unnest(range(1, len(precisions) + 1)) as step,
    {{ "unnest(weights)" if ranking.is_weighted else "1" }} as share,
    unnest(precisions) as step_precision
from precisions
{% endif %}
