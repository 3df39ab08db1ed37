-- input_ancestors: each class with every class that it is written inside, once however many paths lead there.
-- Grain: one row per `class_key` and `ancestor_key`.
-- Reads: `hierarchy` or a stored folder's tables
with links as (
{% if has_hierarchy %}
    select
        label,
        ancestors[-1] as parent,
        unnest(ancestors) as ancestor
    from hierarchy
{% elif stored %}
    select
        classes.label,
        if(old.is_parent, above.label, null) as parent,
        above.label as ancestor
    from {{ stored.ancestors }} as old
    inner join {{ stored.classes }} as classes on old.class_key = classes.class_key
    inner join {{ stored.classes }} as above on old.ancestor_key = above.class_key
{% else %}
    select
        null as label,
        null as parent,
        null as ancestor
    limit 0
{% endif %}
)

select
    enum_code(label::varchar::class_code)::integer as class_key,
    enum_code(ancestor::varchar::class_code)::integer as ancestor_key,
    bool_or(ancestor is not distinct from parent) as is_parent
from links
group by all
