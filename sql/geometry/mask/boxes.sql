-- boxes: the same, each with its mask checked and in one form.
-- Grain: one row per `box_id`.
-- Reads: `boxes`, `part_images`
{% from "geometry/mask/decoding.jinja" import decoded, with_written_mask %}
select * exclude (segmentation, mask_runs, mask_text), {{ decoded() }} as mask
from ({{ with_written_mask("boxes", "part_images") }}) as written
