-- submission: what would keep the detections from being written as a submission.
-- Grain: one row.
-- Reads: `stored_classes`, `stored_images`
select
    (select min(label) from stored_classes where detection_count > 0 and regexp_matches(label, '\s')) as spaced_label,
    (select min(image_id) from stored_images where detection_count > 0 and (width is null or height is null)) as sizeless_image
