-- coded_images: each image's code on each of the images' axes, and its cluster. A later run can have false positives in
-- images that this one does not evaluate; the key -1 stands for those that it does not even know.
-- Grain: one row per `image_key`.
-- Reads: `keyed_images`, `stored_boxes`, `stored_images`, the later run's moves
{% from "macros/search.jinja" import coded %}
select images.*, {{ "coalesce(clusters.cluster, -2 - image_key) as cluster, coalesce(clusters.widening, 1) as widening" if clusters else "images.image_key as cluster, 1 as widening" }}
from (
    {{ coded(axes, "image_key", ["images.image_key", "keyed_images as images where images.is_evaluated" ~ (" or images.image_key in (select image_key from (%s) as later)" % later if later else "")]) }}
{% if later %}
    union all
    select -1{{ ", -2::smallint" * axes | length }}
{% endif %}
) as images
{% if clusters %}
left join ({{ clusters }}) as clusters using (image_key)
{% endif %}
