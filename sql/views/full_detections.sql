-- full_detections: `placed_detections` with the user's columns.
-- Grain: one row per `detection_id`.
-- Reads: `wide_detections`, `sized_images`
-- Access: internal
{% include "views/placed_detections.sql" +%}
