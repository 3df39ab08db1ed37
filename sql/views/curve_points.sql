-- curve_points: Each hit, as a point of its class's precision-recall curve, at each threshold of the headline figure. A
-- pooled curve has a null label.
-- Grain: one row per `label`, `range`, `threshold` and `box_id`.
-- Reads: `stored_boxes`, `stored_detections`, `stored_matches`, `stored_images`, `stored_classes`, `placed_detections`,
-- `lanes`
-- Access: needs a run with scores
{% from "macros/scoring.jinja" import if_in_order %}
{% from "macros/selection.jinja" import chosen_rows with context %}
{% set ranking = measure.ranking %}
with {{ chosen_rows(is_whole=true) }},

{% include "questions/group_scores.jinja" +%}
{% if stage.gives %}
select * from {{ stage.gives }}
{% else %}

select
    classes.label,
    classes.name,
    lanes.range,
    lanes.threshold,
    numbered.box_id,
    numbered.detection_id,
    numbered.score,
    hit_points.found as tp,
    hit_points.missed as fp,
    hit_points.found / hit_points.total as recall,
    hit_points.precision,
    greatest(hit_points.precision, hit_points.best_precision) as interpolated_precision
from hit_points
inner join numbered_targets as targets on hit_points.curve // {{ ranking.width }} * {{ ranking.width }} = targets.first_curve
inner join (select stretch, box_id, detection_id, score from numbered where hit_lanes != 0) as numbered on hit_points.stretch = numbered.stretch
inner join lanes on lanes.lane = {{ ranking.variants | literal }}[targets.variant + 1] + hit_points.curve % {{ ranking.width }}
left join stored_classes as classes on targets.curve_key = classes.class_key + 1
where {{ if_in_order("hit_points.found > 0") }}
{% endif %}
