-- images: Every image, with its size and attributes.
-- Grain: one row per `image_id`.
-- Reads: `keyed_images`
select * exclude (image_key) from keyed_images
