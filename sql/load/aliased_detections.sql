-- aliased_detections: the staged detections, each with both its keys.
-- Grain: one row per `detection_id`.
-- Reads: `image_aliases`, `class_aliases`, the staged detections
select
    staged.* exclude (image_key, class_key, written_image, written_label, scan_key),
    coalesce(staged.image_key, image_aliases.image_key) as image_key,
    coalesce(staged.class_key, class_aliases.class_key) as class_key
from {{ rows }} as staged
left join image_aliases on staged.written_image = image_aliases.written
left join class_aliases on staged.written_label = class_aliases.written
