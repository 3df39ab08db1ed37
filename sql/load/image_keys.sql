-- image_keys: every image that the ground truth or a side file names. `in_truth` is false for one that a ground truth
-- with a list of images does not list.
-- Grain: one row per `image_key`.
-- Reads: `staged_objects`, `staged_labels`, `listed_images`, `image_table`, `image_list`
with mentions as (
    select distinct
        image_id,
        {{ (not data.lists_images) | literal }} as in_truth,
        null::integer as image_row,
        null::double as width,
        null::double as height,
        null::varchar as file_name,
        null::boolean as is_selected,
        0 as priority
    from (select image_id from staged_objects union all select image_id from staged_labels) as annotated
{% if "listed_images" in sides %}
    union all by name
    select
        image_id,
        coalesce(in_truth, true) as in_truth,
        {{ "null" if data.truth_format == "table" else "side_row" }} as image_row,
        width,
        height,
        file_name,
        {{ "null" if "image_list" in sides else "is_selected" }} as is_selected,
        1 as priority
    from listed_images
{% endif %}
{% if "image_table" in sides %}
    union all by name
    select
        image_id,
        width,
        height,
        file_name,
        2 as priority
    from image_table
{% endif %}
{% if "image_list" in sides %}
    union all by name
    select
        image_id,
        {{ (not data.lists_images) | literal }} as in_truth,
        true as is_selected
    from image_list
{% endif %}
)

select
    (row_number() over (order by image_id) - 1)::integer as image_key,
    image_id,
    min(image_row) as image_row,
    arg_max(width, priority) filter (where width > 0 and isfinite(width)) as width,
    arg_max(height, priority) filter (where height > 0 and isfinite(height)) as height,
    arg_max(file_name, priority) as file_name,
    coalesce(bool_or(in_truth), false) as in_truth,
    coalesce(bool_or(is_selected), {{ (not data.has_image_list) | literal }}) as is_selected
from mentions
group by image_id
order by image_key
