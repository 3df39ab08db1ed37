-- curves_of: Each class's interpolated precision-recall curve over your own selection, in at most about 100 steps, in
-- one lane: by default the one that the views show.
-- Grain: a row for each class and step.
-- Reads: `stored_boxes`, `stored_detections`, `stored_matches`, `stored_images`, `stored_classes`, `placed_detections`,
-- `detections`, `lanes`, `boxes`
-- Parameters: some_boxes := 'boxes', some_detections := 'detections', iou := null, range_name := null
-- Access: needs a run with scores
{% from "macros/scoring.jinja" import if_in_order %}
{% from "macros/selection.jinja" import chosen_rows with context %}
{% from "macros/views.jinja" import chosen_lane with context %}
with {{ chosen_rows("select %d::bigint as bits" % protocol.matching.primary_lanes, true) if is_whole else chosen_rows(chosen_lane()) }},

{% include "questions/group_scores.jinja" +%}
{% if stage.gives %}
select * from {{ stage.gives }}
{% else %}

select
    classes.label,
    classes.name,
    {{ "(ceil(reach) - 1) / %d" % (protocol.scoring.recall_points | length - 1) if protocol.scoring.interpolation == "sampled" else "reach / total" }} as recall,
    best_precision as precision
from envelope
inner join numbered_targets on envelope.curve = first_curve
inner join stored_classes as classes on curve_key = classes.class_key + 1
where {{ if_in_order("true") }}
order by curve_key, reach
{% endif %}
