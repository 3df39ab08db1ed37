-- losses: Each missed box and false positive that costs anything, with its share of the headline figure's distance from
-- the top score.
-- Grain: one row per `figure`, `box_id` and `detection_id`.
-- Reads: `stored_images`, `stored_classes`, the keyed losses
-- Access: needs a run
-- On this grid, a sum of losses does not depend on its order.
select images.image_id, classes.label, classes.name, losing.* exclude (image_key, class_key) replace (round(ap_loss * {{ 2 ** 52 }}::double) / {{ 2 ** 52 }}::double as ap_loss)
from ({{ rows }}) as losing
inner join stored_images as images on losing.image_key = images.image_key
inner join stored_classes as classes on losing.class_key = classes.class_key
order by losing.figure, losing.box_id, losing.detection_id
