-- bounds: each row with the extent of its mask.
-- Grain: one row per `detection_id`.
-- Reads: the detections, `all_image_keys`
{% from "geometry/mask/decoding.jinja" import decoded, with_written_mask %}
select *, {{ decoded() }} as extent
from ({{ with_written_mask("(%s)" % rows, "all_image_keys", "") }}) as written
