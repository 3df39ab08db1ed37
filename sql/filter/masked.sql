-- Detections or boxes with their masks checked and in one form. A detection that has only a box is that rectangle.
{% from "macros/masks.jinja" import decoded, with_written_mask %}
{% set with_rectangles %}
(
    select * replace (
        coalesce(
            nullif(segmentation, '[]'),
            to_json([[x_min, y_min, x_min, y_max, x_max, y_max, x_max, y_min]])::varchar
        ) as segmentation
    )
    from screened
)
{% endset %}
with decoded as (
    select
        *,
{% if kind == "detections" and not rules.sizes_from_masks %}
        -- Decoding is the slow step, and a detection with no box of its class is never compared.
        case when pair_key in (select pair_key from boxes) then {{ decoded() }} end as mask
{% else %}
        {{ decoded() }} as mask
{% endif %}
    from ({{ with_written_mask(with_rectangles if kind == "detections" else "placed_objects", "part_images") }}) as written
)

select
    * exclude (segmentation, mask_runs, mask_text, size),
    {{ "mask.area" if kind == "detections" and rules.sizes_from_masks else "size" }} as size
from decoded
