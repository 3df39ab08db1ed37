-- losses: Each missed box and false positive that costs anything, with its share of the headline figure's distance from
-- the top score.
-- Grain: one row per `figure`, `box_id` and `detection_id`.
-- Reads: `stored_images`, `stored_classes`, the keyed losses
-- Access: needs a run
select images.image_id, classes.label, classes.name, losing.* exclude (image_key, class_key)
from ({{ rows }}) as losing
inner join stored_images as images on losing.image_key = images.image_key
inner join stored_classes as classes on losing.class_key = classes.class_key
