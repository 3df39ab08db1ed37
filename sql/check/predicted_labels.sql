-- predicted_labels: the classes that have detections.
-- Grain: one row per `label`.
-- Reads: `input_classes`
select label from input_classes where detection_count > 0 order by class_key
