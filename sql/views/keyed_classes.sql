-- keyed_classes: The classes with their keys.
-- Grain: one row per `class_key`.
-- Reads: `stored_ancestors`, `stored_classes`, `wide_classes`
-- Access: internal
{% from "macros/text.jinja" import word_count %}
with families as (
    select
        links.class_key,
        list(above.label order by above.label) as ancestors,
        list(above.name order by above.label) as ancestor_names,
        list(above.label order by above.label) filter (where links.is_parent) as parents
    from stored_ancestors as links
    inner join stored_classes as above on links.ancestor_key = above.class_key
    group by links.class_key
)

select
    classes.class_key,
    classes.label,
    classes.name,
    {{ "classes.is_evaluated" if is_run else "classes.is_listed" }} as is_evaluated,
    coalesce(families.parents, []) as parents,
    coalesce(families.ancestors, []) as ancestors,
    list_sort(list_distinct([classes.label, classes.name] || coalesce(families.ancestors || families.ancestor_names, []))) as subtree_of,
{# A panoptic class keeps "thing" or "stuff" there, which its own isthing shows. #}
    {{ "null::varchar" if data.has_segments else "classes.frequency" }} as frequency
{% if data.has_descriptions %}
    , classes.name as description
    , classes.description_type
    , {{ word_count("classes.name") }} as description_words
{% endif %}
{% for name in data.classes.attributes %}
    , classes.{{ name | identifier }}
{% endfor %}
from wide_classes as classes
left join families on classes.class_key = families.class_key
