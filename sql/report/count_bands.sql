-- count_bands: the images by how many instances, or classes, they have.
-- Grain: one row per `up_to`.
-- Reads: `count_histograms`
select if(per_image < 4, per_image, (2 ^ ceil(log2(per_image)))::bigint) as up_to, sum(images)::bigint as images
from count_histograms
where counted = {{ counted | literal }}
group by up_to
order by up_to
