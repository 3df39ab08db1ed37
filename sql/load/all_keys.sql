-- all_keys: the known images or classes, and those that only the predictions name.
-- Grain: a row for each image, or each class.
-- Reads: `image_keys` and `image_aliases`, or `class_keys` and `class_aliases`
select * from {{ kind }}_keys
{% if has_strays %}
union all by name
select distinct
    {% if kind == "image" %}
    image_key,
    image_id,
    false as in_truth,
    {{ (not data.has_image_list) | literal }} as is_selected
    {% else %}
    class_key,
    label,
    {{ (not data.lists_classes) | literal }} as is_listed,
    false as in_hierarchy
    {% endif %}
from {{ kind }}_aliases
where is_new
{% endif %}
