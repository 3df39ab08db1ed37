-- placed_boxes: The stored boxes with their objects' geometry and columns, by key.
-- Grain: one row per `box_id`.
-- Reads: `stored_boxes`, `placed_objects`
-- Access: internal
select
    boxes.*,
    objects.class_key as annotated_key,
    objects.* exclude (object_row, image_key, class_key) replace (coalesce(objects.object_id, boxes.box_id) as object_id)
from stored_boxes as boxes
left join placed_objects as objects on boxes.object_row = objects.object_row
