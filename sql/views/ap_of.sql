-- ap_of: The headline figure over your own selection: the name of a relation of boxes to find, and of the detections
-- that count.
-- Grain: at most one row.
-- Reads: `stored_boxes`, `stored_detections`, `stored_matches`, `stored_images`, `stored_classes`, `placed_detections`,
-- `detections`
-- Parameters: some_boxes, some_detections := 'detections'
-- Access: needs a run
{% from "macros/selection.jinja" import chosen_rows with context %}
with {{ chosen_rows() }},

{% include measure.scores_file +%}

select boxes, classes, ap, recall from scores where class_key is null
