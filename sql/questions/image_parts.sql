-- image_parts: the images, cut into parts of about equal work that follow the order of the predictions.
-- Grain: one row per `image_key`.
-- Reads: the stored images
{% from "engine/shares.jinja" import share_of %}
select
    image_key, object_count, detection_count, first_detection, last_detection,
    {{ share_of("detection_count + object_count * %d + 1" % object_cost, "first_detection, image_key", parts) }} as part
from {{ images }}
