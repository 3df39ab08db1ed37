-- outcome_tallies: what became of one task's detections and boxes, for the counts, the warnings and the checks.
-- Grain: rows of tallies, which add up.
-- Reads: `outcomes`, `boxes`
{% set is_group_hit = "is_group_hit" if matching.has_groups else "false" %}
with detection_counts as (
    select
        class_key,
        exclusion,
        count(*) as detections,
        count_if(hit_lanes & {{ matching.primary_lanes }}::bigint != 0) as tp,
        count_if(miss_lanes & {{ matching.primary_lanes }}::bigint != 0) as fp,
        count_if({{ is_group_hit }}) as group_hits,
        count_if({{ is_group_hit }} and score <= 0) as unscored_group_hits
    from outcomes
    group by class_key, exclusion
),

box_counts as (
    select class_key, exclusion, count(*) as boxes, count_if(is_copy and exclusion is null) as copies from boxes group by all
)

select
    class_key,
    unnest([coalesce(exclusion::varchar, 'judged'), 'tp', 'fp', 'group hits', 'unscored group hits']) as tally,
    0 as range_index,
    unnest([detections, tp, fp, group_hits, unscored_group_hits])::bigint as amount
from detection_counts
union all
select class_key, unnest(['boxes: ' || coalesce(exclusion::varchar, 'kept'), 'copies']), 0, unnest([boxes, copies])::bigint
from box_counts
