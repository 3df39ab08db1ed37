-- tallies: everything that one task counts by class. The tasks' tallies add up.
-- Grain: one row per (class_key, tally, range_index).
{% from "macros/geometry.jinja" import iou with context %}
{% from "macros/lanes.jinja" import has, passes with context %}
{% set primary = rules.primary_lanes %}
with detection_counts as (
    select
        class_key,
        exclusion,
        count(*) as detections,
        count_if({{ has("hit_lanes", primary) }}) as tp,
        count_if({{ has("miss_lanes", primary) }}) as fp,
        {{ "count_if(is_group_hit)" if "group" in rules.stages else 0 }} as group_hits,
        {{ "count_if(is_group_hit and score <= 0)" if "group" in rules.stages else 0 }} as unscored_group_hits
    from outcomes
    group by class_key, exclusion
),

box_counts as (
    select
        class_key,
        exclusion,
        counted_lanes,
        is_group,
        stage,
        count_if(is_copy) as copies,
        count(*) as boxes
    from boxes
    group by all
)

select
    class_key,
    unnest([coalesce(exclusion::varchar, 'judged'), 'tp', 'fp', 'group hits', 'unscored group hits']) as tally,
    0 as range_index,
    unnest([detections, tp, fp, group_hits, unscored_group_hits])::bigint as amount
from detection_counts
union all
select class_key, 'boxes: ' || coalesce(exclusion::varchar, if(stage >= 2, 'bare', 'kept')), 0, boxes
from box_counts
union all
select class_key, 'copies', 0, copies::bigint
from box_counts
where exclusion is null
{% for part in rules.ranges %}
union all
select class_key, if(is_group, 'groups', 'objects'), {{ loop.index0 }}, boxes
from box_counts
where {{ has("counted_lanes", rules.lanes(loop.index0)) }}
{% endfor %}
{% if rules.expands and data.has_hierarchy and rules.similarity == "box" %}
union all
-- A twin of a copy, written in the file, is the sign of a file that is expanded already.
select class_key, unnest(['twins', 'written twins']), 0, unnest([sum(twins), sum(written_twins)])::bigint
from (
    select
        min(class_key) as class_key,
        count(*) - 1 as twins,
        bool_or(is_copy)::integer * count_if(not is_copy) as written_twins
    from boxes
    where exclusion is null
    group by hash(pair_key, x_min, x_max, y_min, y_max)
    having count(*) > 1
) as twins
group by class_key
{% elif rules.joins_masks %}
union all
select class_key, 'masks without a box', 0, count(*) from joined_masks where equal_boxes = 0 and not is_copy group by class_key
{% endif %}
{% if rules.recall_caps %}
union all
-- Lower caps need no rematching: a hit counts if its detection is among the first few of its image (and class).
select
    class_key,
    unnest([{% for figure in rules.recall_caps %}'hits in {{ figure.cap }}'{{ ", " if not loop.last }}{% endfor %}]),
    unnest({{ rules.recall_caps | map(attribute="range") | list | literal }}),
    unnest([
    {% for figure in rules.recall_caps %}
        sum(if(place <= {{ figure.cap }}, bit_count(hit_lanes & {{ rules.lanes(figure.range) }}), 0)){{ "," if not loop.last }}
    {% endfor %}
    ])::bigint
from (
    select
        class_key,
        hit_lanes,
        row_number() over (partition by recall_scope order by score desc, tie) as place
    from outcomes
    -- What scores below a scope's last hit cannot come before any hit.
    inner join (
        select recall_scope, min(score) as lowest from outcomes where hit_lanes != 0 group by recall_scope
    ) as last_hits using (recall_scope)
    where exclusion is null and score >= lowest
) as ranked
where hit_lanes != 0
group by class_key
{% endif %}
{% if rules.has_corloc %}
union all
-- CorLoc: of the images with any box of the class, those whose top detection overlaps one.
select class_key, unnest(['corloc images', 'corloc hits']), 0, unnest([count(*), count_if(is_hit)])::bigint
from (
    select
        min(boxes.class_key) as class_key,
        bool_or(top.pair_key is not null and {{ passes(iou("top", "boxes"), rules.thresholds[0]) }}) as is_hit
    from boxes
    left join (
        from candidates
        where early_exclusion is null and late_exclusion is distinct from {{ "flat box" | reason }}
        qualify row_number() over (partition by pair_key order by score desc, detection_id) = 1
    ) as top on boxes.pair_key = top.pair_key
    where boxes.exclusion is null
    group by boxes.pair_key
) as images
group by class_key
{% endif %}
