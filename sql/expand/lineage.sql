-- lineage: the classes that a box or a label is copied to. A box, and a label of 1, go up; any other label goes down.
-- Grain: one row per (direction, class_key, target_key). `place` is 0 for the class itself.
with links as (
    select
        class_key,
        class_key as target_key,
        unnest([true, false]) as is_upward
    from scope_classes
{% if rules.expands %}
    union all
    select
        class_key,
        ancestor_key,
        true
    from input_ancestors
    union all
    select
        ancestor_key,
        class_key,
        false
    from input_ancestors
{% endif %}
)

select
    links.*,
    row_number() over (
        partition by links.class_key, is_upward order by links.class_key != target_key, target_key
    ) - 1 as place,
    targets.exclusion
from links
inner join scope_classes as targets on links.target_key = targets.class_key
