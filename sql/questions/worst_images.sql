-- worst_images: the images with the most mistakes at a score threshold.
-- Grain: one row per `image_id`.
-- Reads: `image_metrics`
select * from image_metrics({{ lowest | literal }}) where mistakes > 0 order by mistakes desc, image_id limit {{ most }}
