-- corloc_tallies: the images with any box of a class, and those of them whose top detection overlaps one.
-- Grain: one row per `class_key` and `tally`.
-- Reads: `boxes`, `candidates`
{% import geometry.shape_macros as shape %}
select class_key, unnest(['corloc images', 'corloc hits']) as tally, 0 as range_index, unnest([count(*), count_if(is_hit)])::bigint as amount
from (
    select
        min(boxes.class_key) as class_key,
        bool_or(top.pair_key is not null and {{ shape.overlap("top", "boxes", geometry.edge) }} >= {{ matching.least_overlaps[0] | literal }}) as is_hit
    from boxes
    left join (
        from candidates
        where early_exclusion is null and shape_exclusion is null
        qualify row_number() over (partition by pair_key order by score desc, detection_id) = 1
    ) as top on boxes.pair_key = top.pair_key
    where boxes.exclusion is null
    group by boxes.pair_key
) as images
group by class_key
