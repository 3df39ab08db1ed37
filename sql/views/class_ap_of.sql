-- class_ap_of: As `ap_of`, for each class.
-- Parameters: some_boxes, some_detections := 'detections'
-- Needs a run.
{% from "macros/selection.jinja" import chosen_rows with context %}
{% set measure = measure_for(per_class=true, overall=false) %}
with {{ chosen_rows() }},

{% include "analysis/group_scores.jinja" +%}

select classes.label, classes.name, scores.boxes, scores.ap, scores.recall
from scores
inner join stored_classes as classes using (class_key)
order by class_key
