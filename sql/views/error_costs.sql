-- error_costs: Each TIDE error type, with its count and what repairing it alone would gain.
-- Grain: one row per `error`.
-- Reads: `typed_errors`, `stored_boxes`, `stored_detections`, `stored_images`
-- Access: needs a run with overlaps
{% from "macros/chosen.jinja" import kept, kept_rows with context %}
{% from "macros/figures.jinja" import unexplained_misses, weighted %}
{% from "macros/scoring.jinja" import exact_sum %}
{# Each repair is one lane; lane 0 repairs nothing. #}
{% set lanes = ["baseline"] + repairs | map(attribute="name") | list %}
{% set every = 2 ** lanes | length - 1 %}
{% set is_tide = protocol.scoring.follows_tide %}
{% set is_pool = not (protocol.scoring.has_class_figures and protocol.scoring.pools_empty_classes) %}
{% set curve = "0" if is_pool else "class_key + 1" %}
with {{ kept_rows() }}typed as {{ "not " if is_large }}materialized (
    select *, case error{% for name in lanes %} when {{ name | literal }} then {{ 2 ** loop.index0 }}{% endfor %} end::bigint as lane from {{ kept("typed_errors", "detection_id") }}
),

counted_boxes as materialized (
    select
        boxes.box_id,
        boxes.class_key,
        boxes.kind is not null as is_group_hit,
        boxes.verdict = 'found' as is_found,
        misses.box_id is not null as is_miss
    from {{ kept("stored_boxes", "box_id") }} as boxes
    left join ({{ unexplained_misses("typed") }}) as misses using (box_id)
    where boxes.verdict != 'ignored'
),

-- The best error that points at a missed box becomes a hit on it.
mended as (
    select typed.detection_id, typed.image_key, boxes.class_key, typed.score, typed.overlap, boxes.is_group_hit, typed.lane
    from typed
    inner join counted_boxes as boxes using (box_id)
    where typed.error in ('Loc', 'Cls') and not boxes.is_found
    qualify row_number() over (partition by box_id order by typed.score desc, typed.detection_id) = 1
),

outcomes as {{ "not " if is_large }}materialized (
    select
        detection_id, image_key, class_key, score, overlap, reason = 'group hit' as is_group_hit,
        {{ every }}::bigint as hit_lanes, 0::bigint as miss_lanes, false as is_error
    from {{ kept("stored_detections", "detection_id") }}
    where verdict = 'tp'
    union all
    select detection_id, image_key, class_key, score, null, false, 0, {{ every - 2 ** lanes.index("FalsePos") }} & ~lane, true
    from typed
{% if is_tide %}
    anti join (from stored_detections where reason = 'crowd') as crowded using (detection_id)
{% endif %}
    union all
    select detection_id, image_key, class_key, score, overlap, is_group_hit, lane, 0, true from mended
),

all_targets as materialized (
    select * from (
        select
            {{ curve }} as curve_key,
            0 as hit_group,
            1::double as hit_weight,
            unnest(range({{ lanes | length }})) as variant,
            unnest([
{% for repair in lanes %}
    {% set kept = {"Miss": "not is_miss", "FalseNeg": "is_found"}.get(repair, "true") %}
                {{ weighted("count(*) filter (where %s and not is_group_hit)" % kept, "count(*) filter (where %s and is_group_hit)" % kept, ranking.group_weight) }}{{ "," if not loop.last }}
{% endfor %}
            ]) as total
        from counted_boxes
        group by curve_key
    ) as totals
    where total > 0
),

{% include "questions/repaired_curves.jinja" if protocol.scoring.ranks else "questions/repaired_ratios.jinja" +%}
{% if stage.gives %}
select * from {{ stage.gives }}
{% else %}
,

means as (
    select variant, {{ exact_sum("ap") }} / count(*) as ap from scored group by variant
),

counts as (
    select error, count(*) as count from typed group by error
    union all
    select 'FalsePos', count(*) from outcomes where miss_lanes != 0
    union all
    select unnest(['Miss', 'FalseNeg']), unnest([count(*) filter (where is_miss), count(*) filter (where not is_found)]) from counted_boxes
)

select
    repairs.error,
    coalesce(counts.count, 0) as count,
    unrepaired.ap as baseline,
    if(means.ap < unrepaired.ap, 0, means.ap - unrepaired.ap) as cost,
    repairs.meaning
from (
    values
{% for repair in repairs %}
    ({{ loop.index }}, {{ repair.name | literal }}, {{ repair.meaning | literal }}){{ "," if not loop.last }}
{% endfor %}
) as repairs (variant, error, meaning)
left join counts using (error)
left join means using (variant)
left join (select ap from means where variant = 0) as unrepaired on true
order by repairs.variant
{% endif %}
