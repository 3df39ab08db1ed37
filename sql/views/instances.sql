-- instances: The objects that statistics count: those of evaluated images.
-- Grain: a row for each object and class.
-- Reads: `placed_objects`, `keyed_images`
-- Access: internal
{% set columns = data.objects.columns %}
select
    object_id,
    image_key,
    class_key,
    -- COCO's `area` is the mask's.
    {{ "coalesce(area / (image_width * image_height), relative_area)" if "area" in columns else "relative_area" }} as size,
    {% for flag in ("crowd_flag", "group_flag") if flag in columns %}coalesce({{ flag }} = 1, false) or {% endfor %}false as is_crowd
from placed_objects
semi join (from keyed_images where is_evaluated) as images using (image_key)
{% if "is_mask_row" in columns %}
where is_mask_row is null
{% endif %}
