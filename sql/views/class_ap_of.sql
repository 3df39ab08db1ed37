-- class_ap_of: As `ap_of`, for each class.
-- Grain: one row per `label`.
-- Reads: `stored_boxes`, `stored_detections`, `stored_matches`, `stored_images`, `stored_classes`, `placed_detections`,
-- `detections`
-- Parameters: some_boxes, some_detections := 'detections'
-- Access: needs a run
{% from "macros/selection.jinja" import chosen_rows with context %}
with {{ chosen_rows() }},

{% include measure.scores_file +%}

select classes.label, classes.name, scores.boxes, scores.ap, scores.recall
from scores
inner join stored_classes as classes using (class_key)
order by class_key
