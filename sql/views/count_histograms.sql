-- count_histograms: How many images have each number of instances, and each number of classes.
-- Grain: one row per `counted` and `per_image`.
-- Reads: `image_statistics`
with counts as (
    select unnest(['classes', 'instances']) as counted, unnest([classes, instances]) as per_image from image_statistics
)

select counted, per_image, count(*) as images
from counts
group by all
order by counted, per_image
