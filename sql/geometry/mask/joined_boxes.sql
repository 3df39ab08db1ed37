-- boxes: the challenge's full join of boxes and masks, on exactly equal coordinates. A box without a mask is matched
-- in a later stage, and does not count.
-- Grain: one row per `box_id`: a mask once for each equal box, or once if there is none; and each box that no mask equals.
-- Reads: `boxes`, `part_images`
{% from "geometry/mask/decoding.jinja" import decoded, with_written_mask %}
with counted as (
    select
        *,
        count(*) filter (where is_mask_row is null) over equal_rows as equal_boxes,
        count(is_mask_row) over equal_rows as equal_masks
    from boxes
    window equal_rows as (partition by image_key, class_key, x_min, x_max, y_min, y_max, kind)
),

measured as (
    select
        *,
        case when segmentation is not null then {{ decoded() }} end as mask
    from ({{ with_written_mask("counted", "part_images") }}) as written
    where is_mask_row or equal_masks = 0
)

select
    * exclude (box_id, kind, stage, counted_lanes, segmentation, mask_runs, mask_text),
    box_id * 10000 + unnest(range(if(is_mask_row, greatest(equal_boxes, 1), 1))) as box_id,
    coalesce(mask.area > 0, false) as has_mask,
    coalesce(kind, if(has_mask, null, {{ "no mask" | reason }})) as kind,
    (stage + if(has_mask, 0, 2))::tinyint as stage,
    if(has_mask, counted_lanes, 0) as counted_lanes
from measured
