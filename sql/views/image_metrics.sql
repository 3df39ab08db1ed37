-- image_metrics: Each image's hits, false positives and missed boxes if only detections of at least this score are
-- kept, the worst image first.
-- Grain: one row per `image_id`.
-- Reads: `stored_detections`, `stored_boxes`, `stored_images`
-- Parameters: min_score := '-infinity'
-- Access: needs a run
with found as (
    select
        image_key,
        count(*) filter (where verdict = 'tp') as tp,
        count(*) filter (where verdict = 'fp') as fp
    from stored_detections
    where score >= min_score::double and verdict != 'ignored'
    group by image_key
),

truth as (
    select image_key, count(*) as boxes from stored_boxes where verdict != 'ignored' group by image_key
)

select
    images.image_id,
    coalesce(truth.boxes, 0) as boxes,
    coalesce(found.tp, 0) as tp,
    coalesce(found.fp, 0) as fp,
    coalesce(truth.boxes, 0) - coalesce(found.tp, 0) as missed,
    coalesce(found.fp, 0) + coalesce(truth.boxes, 0) - coalesce(found.tp, 0) as mistakes
from stored_images as images
left join truth using (image_key)
left join found using (image_key)
where images.is_evaluated
order by mistakes desc, images.image_id
