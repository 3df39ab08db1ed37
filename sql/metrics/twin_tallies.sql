-- twin_tallies: the boxes that equal another after expansion. A twin of a copy, written in the file, is the sign of a
-- file that is expanded already.
-- Grain: one row per `class_key` and `tally`.
-- Reads: `boxes`
select class_key, unnest(['twins', 'written twins']) as tally, 0 as range_index, unnest([sum(twins), sum(written_twins)])::bigint as amount
from (
    select
        min(class_key) as class_key,
        count(*) - 1 as twins,
        bool_or(is_copy)::integer * count_if(not is_copy) as written_twins
    from boxes
    where exclusion is null
    group by hash(pair_key, {{ (schema.BOUNDS[:4] + geometry.columns) | join(", ") }})
    having count(*) > 1
) as twins
group by class_key
