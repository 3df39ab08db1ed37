-- parts: the stretch of the predictions that each task needs.
-- Grain: one row per `part`.
-- Reads: the images, each with its part
select
    part,
    coalesce(min(first_detection), 0) as first_detection,
    coalesce(max(last_detection), 0) as last_detection,
    max(detection_count) as most_detections,
    max(detection_count::bigint * object_count) as most_pairs
from {{ images }}
group by part
order by part
