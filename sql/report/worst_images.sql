-- worst_images: the images that lose most.
-- Grain: one row per `image_id`.
-- Reads: `stored_images`, the rows' losses
{% from "macros/scoring.jinja" import exact_sum %}
select image_id, ap_loss
from (select image_key, {{ exact_sum("ap_loss", 61) }} as ap_loss from ({{ losses }}) as losses group by image_key) as summed
inner join stored_images using (image_key)
order by ap_loss desc, image_id
limit {{ most }}
