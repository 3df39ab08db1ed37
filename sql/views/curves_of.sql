-- curves_of: Each class's interpolated precision-recall curve over your own selection, in at most about 100 steps, in one lane: by default the one that the views show.
-- Parameters: some_boxes := 'boxes', some_detections := 'detections', iou := null, range_name := null
-- Needs a run.
{% from "macros/selection.jinja" import chosen_rows with context %}
{% from "macros/views.jinja" import chosen_lane with context %}
{% set measure = measure_for(per_class=true, overall=false, is_drawn=true) %}
with {{ chosen_rows("select %d::bigint as bits" % rules.primary_lanes, true) if is_whole is defined else chosen_rows(chosen_lane()) }},

{% include "analysis/group_scores.jinja" +%}

select
    classes.label,
    classes.name,
    {{ "(reach - 1) / %d" % (rules.recall_points | length - 1) if rules.interpolation == "sampled" else "reach / total" }} as recall,
    best_precision as precision
from envelope
inner join numbered_targets on envelope.line = target * 32
inner join stored_classes as classes on curve_key = classes.class_key + 1
order by curve_key, reach
