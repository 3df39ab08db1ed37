-- mask_quality: the COCO paper's mask quality given a correct box: the mask IoU of each box hit, by class and then over
-- classes.
-- Grain: one row per `label`.
-- Reads: `stored_detections`, `stored_boxes`, `stored_objects`, `stored_classes`, `stored_images`
{% from "macros/areas.jinja" import overlap_of_areas %}
{% from "macros/scoring.jinja" import exact_mean %}
{% from "geometry/mask/decoding.jinja" import decoded, shared, with_written_mask %}
{% set sizes = "null::integer as mask_width, null::integer as mask_height" %}
with hits as materialized (
    select detections.detection_id, detections.image_key, detections.class_key, detections.segmentation, objects.segmentation as truth
    from stored_detections as detections
    inner join stored_boxes as boxes using (box_id)
    inner join stored_objects as objects using (object_row)
    where detections.verdict = 'tp'
),

{% for name, column in (("found", "segmentation"), ("wanted", "truth")) %}
{{ name }} as materialized (
    select detection_id, class_key, mask_rows, mask_columns, {{ decoded() }} as mask
    from ({{ with_written_mask("(select detection_id, image_key, class_key, %s as segmentation, %s from hits)" % (column, sizes), "stored_images", "") }}) as written
),
{% endfor %}

counted as materialized (
    select found.class_key, found.mask.area, wanted.mask.area as wanted_area, {{ shared("found", "wanted") }} as shared
    from found
    inner join wanted using (detection_id, mask_rows, mask_columns)
    where found.mask.fault is null and wanted.mask.fault is null
),

measured as (select class_key, {{ overlap_of_areas("shared", "area", "wanted_area") }} as overlap from counted),

by_class as (
    select class_key, count(*) as pairs, {{ exact_mean("overlap") }} as mask_iou from measured group by class_key
)

select classes.label, coalesce(classes.name, '(mean over classes)') as name, pairs, mask_iou
from (
    select * from by_class
    union all
    select null, coalesce(sum(pairs), 0)::bigint, {{ exact_mean("mask_iou") }} from by_class
) as results
left join stored_classes as classes using (class_key)
order by class_key nulls first
