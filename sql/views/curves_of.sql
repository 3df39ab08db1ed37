-- curves_of: Each class's interpolated precision-recall curve over your own selection, in at most about 100 steps, at the threshold that the views show.
-- Parameters: some_boxes := 'boxes', some_detections := 'detections'
-- Needs a run.
{% from "macros/selection.jinja" import chosen_rows %}
{% set measure = measure_for(per_class=true, overall=false, is_drawn=true) %}
with {{ chosen_rows() }},

{% include "analysis/group_scores.jinja" +%}

select
    classes.label,
    classes.name,
{% if rules.interpolation == "sampled" %}
    (sum(share) over so_far - 1) / {{ rules.recall_points | length - 1 }} as recall,
{% else %}
    (sum(share::decimal(18, 6)) over so_far)::double / total as recall,
{% endif %}
    best_precision as precision
from envelope
inner join stored_classes as classes on envelope.curve_key = classes.class_key + 1
window so_far as (partition by curve_key, track order by step rows unbounded preceding)
order by curve_key, step
