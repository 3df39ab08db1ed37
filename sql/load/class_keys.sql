-- class_keys: every class that the ground truth or a side file names. Keys follow the order that breaks ties between
-- classes: COCO's ids, OmniLabel's file, a label map's ids.
-- Grain: one row per `class_key`.
-- Reads: `staged_objects`, `staged_labels`, `listed_classes`, `class_list`, `hierarchy`
with mentions as (
    select distinct
        label,
        null::varchar as name,
        null::varchar as frequency,
        null::varchar as description_type,
        null::integer as truth_row,
        null::integer as list_row,
        null::boolean as in_truth_list,
        null::boolean as in_new_list,
        null::boolean as in_hierarchy
    from (
        select label from staged_objects
        union all
        select label from staged_labels
{% if "subject_label" in data.objects.columns %}
        union all
        select unnest([subject_label, object_label]) from staged_objects
{% endif %}
    ) as annotated
{% if "listed_classes" in sides %}
    union all by name
    select
        label,
        name,
        frequency,
        description_type,
        side_row as truth_row,
    {% if is_stored and has_new_list %}
        -- An earlier list may have left the class out. Its name shows that the ground truth lists it.
        is_listed or name != label as in_truth_list,
    {% else %}
        coalesce(is_listed, true) as in_truth_list,
    {% endif %}
        {{ "in_hierarchy" if data.has_hierarchy and "hierarchy" not in sides else "false" }} as in_hierarchy
    from listed_classes
{% endif %}
{% if "class_list" in sides %}
    union all by name
    select
        label,
        name,
        side_row as list_row,
        is_listed as in_new_list
    from class_list
{% endif %}
{% if "hierarchy" in sides %}
    union all by name
    select
        label,
        true as in_hierarchy
    from hierarchy
{% endif %}
),

classes as (
    select
        label,
        nullif(trim(coalesce(arg_min(name, list_row), arg_min(name, truth_row))), '') as name,
        max(frequency) as frequency,
        max(description_type) as description_type,
        min(truth_row) as truth_row,
        min(list_row) as list_row,
{% if has_new_list %}
        bool_or(in_new_list){{ " and bool_or(in_truth_list)" if data.has_categories }} as is_listed,
{% else %}
        {{ "bool_or(in_truth_list)" if data.lists_classes else "true" }} as is_listed,
{% endif %}
        coalesce(bool_or(in_hierarchy), false) as in_hierarchy
    from mentions
    group by label
)

select
    (row_number() over (
        order by
{% if data.has_descriptions %}
            truth_row,
{% elif not data.has_categories %}
            list_row,
            {{ "truth_row," if data.lists_classes }}
{% endif %}
            try_cast(label as hugeint),
            label
    ) - 1)::integer as class_key,
    label,
    name,
    coalesce(is_listed, false) as is_listed,
    in_hierarchy,
    frequency,
    description_type
from classes
order by class_key
