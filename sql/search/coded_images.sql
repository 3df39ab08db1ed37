-- coded_images: each image's code on each of the images' axes, and its cluster.
-- Grain: one row per `image_key`.
-- Reads: `keyed_images`, `stored_boxes`, `stored_images`
{% from "macros/search.jinja" import coded %}
select images.*, {{ "clusters.cluster, clusters.widening" if clusters else "images.image_key as cluster, 1 as widening" }}
from (
    {{ coded(axes, "image_key", ["images.image_key", "keyed_images as images where images.is_evaluated"]) }}
) as images
{% if clusters %}
inner join ({{ clusters }}) as clusters using (image_key)
{% endif %}
