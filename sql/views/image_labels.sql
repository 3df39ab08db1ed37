-- image_labels: Each (image, class) that the ground truth verifies, by a label or a box, after expansion.
-- Grain: one row per `image_id` and `label`.
-- Reads: `stored_image_labels`, `stored_images`, `stored_classes`
-- Access: needs a run
select
    images.image_id,
    classes.label,
    classes.name,
    labels.is_present,
    labels.has_box,
    labels.is_exhaustive
from stored_image_labels as labels
inner join stored_images as images using (image_key)
inner join stored_classes as classes using (class_key)
