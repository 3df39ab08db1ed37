-- lineage: the classes that a box or a label is copied to. A box, and a label of 1, go up; any other label goes down.
-- Grain: one row per `is_upward`, `class_key` and `target_key`. The place of the class itself is 0.
-- Reads: `input_ancestors`, and the classes with their exclusions
with links as (
    select class_key, class_key as target_key, unnest([true, false]) as is_upward from {{ classes }}
    union all
    select class_key, ancestor_key, true from input_ancestors where {{ expands | literal }}
    union all
    select ancestor_key, class_key, false from input_ancestors where {{ expands | literal }}
)

select
    links.*,
    row_number() over (partition by links.class_key, is_upward order by links.class_key != target_key, target_key) - 1 as place,
    targets.exclusion
from links
inner join {{ classes }} as targets on links.target_key = targets.class_key
