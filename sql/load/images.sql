-- input_images: every image, with its place in the order of ids and what it holds.
-- Grain: one row per `image_key`.
-- Reads: `input_objects`, `input_detections`, `all_image_keys`
with objects as (
    select
        image_key,
        count(*) as object_count
    from input_objects
    group by image_key
),

detections as (
    select
        image_key,
        count(*) as detection_count,
        min(detection_id) as first_detection,
        max(detection_id) as last_detection
    from input_detections
    group by image_key
)

select
    images.*,
    (row_number() over (order by {{ "try_cast(image_id as hugeint), " if data.numeric_image_ids }}image_id) - 1)::integer as image_rank,
    coalesce(objects.object_count, 0)::integer as object_count,
    coalesce(detections.detection_count, 0)::integer as detection_count,
    detections.first_detection,
    detections.last_detection
from all_image_keys as images
left join objects using (image_key)
left join detections using (image_key)
