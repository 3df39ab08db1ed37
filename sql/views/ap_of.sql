-- ap_of: The headline figure over your own selection: the name of a relation of boxes to find, and of the detections that count.
-- Parameters: some_boxes, some_detections := 'detections'
-- Needs a run.
{% from "macros/selection.jinja" import chosen_rows with context %}
{% set measure = measure_for(per_class=false) %}
with {{ chosen_rows() }},

{% include "analysis/group_scores.jinja" +%}

select boxes, classes, ap, recall from scores where class_key is null
