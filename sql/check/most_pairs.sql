-- most_pairs: the (image, class) with the most pairs to compare.
-- Grain: at most one row.
-- Reads: `candidates`, `boxes`, `input_images`
with found as (
    select pair_key, count(*) as detections from candidates where early_exclusion is null and late_exclusion is null group by pair_key
),

truth as (
    select pair_key, min(image_key) as image_key, count(*) as boxes from boxes where exclusion is null group by pair_key
)

select
    images.image_id,
    found.detections,
    truth.boxes
from found
inner join truth using (pair_key)
inner join input_images as images using (image_key)
where found.detections * truth.boxes > {{ most }}
order by found.detections * truth.boxes desc, images.image_id
limit 1
