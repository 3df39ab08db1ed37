-- given_clusters: the images by the user's expression. One for which it is null is a cluster of its own.
-- Grain: one row per `image_key`.
-- Reads: `keyed_images`
select image_key, if(value is null, image_key, min(image_key) over (partition by value)) as cluster, 1 as widening
from (select images.image_key, ({{ expression }}) as value from keyed_images as images) as given
