-- placed_objects: each object under its own class and under each ancestor, in the units of the evaluation.
-- Grain: one row per (object_row, class_key). Equal rows are never merged. `box_id` sorts as the file does.
{% from "macros/geometry.jinja" import rectangle with context %}
with placed as (
    select
        objects.object_row::bigint * {{ places }} + lineage.place as box_id,
        objects.object_row,
        objects.object_id,
        objects.image_key,
        lineage.target_key as class_key,
        lineage.place > 0 as is_copy,
        {{ rectangle("objects", "objects") }},
        -- A size in the file is in pixels, so it does not fit boxes given in fractions.
        {{ "null::double" if data.is_scaled("objects", rules) else "objects.area" }} as given_area,
        objects.segmentation,
        objects.mask_width,
        objects.mask_height,
        objects.is_mask_row,
        objects.keypoints,
        objects.subject_label,
        objects.object_label,
        {{ schema.SECOND_BOX | join(", ") }},
        case
{% for flag, kind in rules.kinds.items() %}
            when objects.{{ flag }} = 1 then {{ kind | reason }}
{% endfor %}
{% if rules.similarity == "keypoints" %}
            when coalesce(keypoint_count, len(list_filter(keypoints, lambda item, place: place % 3 = 0 and item > 0))) = 0
                then {{ "no keypoints" | reason }}
{% endif %}
            when false then null::reason
        end as kind,
        coalesce(images.exclusion::reason, lineage.exclusion::reason) as exclusion
    from {{ part.objects }} as objects
    inner join part_images as images on objects.image_key = images.image_key
    inner join (
        from lineage where is_upward{{ " and place = 0" if "boxes" in data.expanded }}
    ) as lineage on objects.class_key = lineage.class_key
{% if not rules.joins_masks %}
    where objects.is_mask_row is null
{% endif %}
),

sized as (
    select
        *,
        if(not isnan(given_area), given_area, {{ "greatest(width * height, 0)" if rules.judges == "label_space" else "width * height" }}) as size
    from placed
)

select * replace (
    coalesce(exclusion, {{ "if(size > 0, null, " ~ "flat box" | reason ~ ")" if rules.drops == "empty" else "null" }}) as exclusion
)
from sized
