-- submission: the detections as a Kaggle submission: a row for each image, in fractions of the image.
-- Grain: a row for each image.
-- Reads: `placed_detections`, `stored_classes`, `stored_images`
{% set in_pixels = data.units(geometry) == "pixels" %}
{% macro corners(suffix="") -%}
{% for name in ("x_min", "y_min", "x_max", "y_max") %}
{{ name }}{{ suffix }}{{ " / image_" ~ loop.cycle("width", "height") if in_pixels }}{{ ", " if not loop.last }}
{%- endfor %}
{%- endmacro %}
{% set has_masks = "mask_width" in data.detections.columns %}
with words as (
    select
        image_key,
{% if has_masks %}
        min(mask_width) as mask_width,
        min(mask_height) as mask_height,
{% endif %}
        string_agg(
{% if has_masks %}
            concat_ws(' ', label, score, segmentation),
{% elif "subject_label" in data.detections.columns %}
            concat_ws(' ', score, subject_label, {{ corners() }}, object_label, {{ corners("_2") }}, label),
{% else %}
            concat_ws(' ', label, score, {{ corners() }}),
{% endif %}
            ' ' order by detection_id
        ) as prediction_string
    from placed_detections
    inner join stored_classes using (class_key)
    where isfinite(x_min + x_max + y_min + y_max)
    group by image_key
)

select
{% if has_masks %}
    images.image_id as "ImageID",
    coalesce(words.mask_width, images.width::integer, -1) as "ImageWidth",
    coalesce(words.mask_height, images.height::integer, -1) as "ImageHeight",
{% else %}
    images.image_id as "ImageId",
{% endif %}
    words.prediction_string as "PredictionString"
from stored_images as images
left join words using (image_key)
where images.in_truth or images.detection_count > 0
order by images.image_rank
