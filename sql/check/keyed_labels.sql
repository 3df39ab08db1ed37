-- keyed_labels: whether the scan found the label of any detection among the ground truth's.
-- Grain: one row.
-- Reads: `staged_detections`
select exists (from staged_detections where class_key is not null) as has_any
