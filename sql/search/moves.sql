-- moves: how each box, with its hits, and each false positive moves a run's figure. A box's `own` influence is centred
-- among the boxes of its curve, for slices that false positives cannot be in.
-- Grain: a row for each box, and one or more for each false positive.
-- Reads: `stored_boxes`, `placed_detections`, the rows' accounts
{% from "macros/scoring.jinja" import exact_sum %}
{% from "macros/views.jinja" import geometry with context %}
with accounts as materialized (
    select class_key, image_key, box_id, detection_id, influence, weight, credit from ({{ accounts }}) as accounts
),

of_boxes as materialized (
    select box_id, min(class_key) as curve, {{ exact_sum("influence", 56) }} as influence, {{ exact_sum("weight") }} as weight, {{ exact_sum("credit") }} as credit
    from accounts
    where box_id is not null
    group by box_id
)

select
    boxes.image_key, boxes.class_key, boxes.object_row, boxes.box_id, 1 as boxes, (boxes.verdict = 'missed')::integer as missed,
    summed.influence, summed.own, summed.weight, summed.credit
from stored_boxes as boxes
inner join (
    select box_id, influence, influence - usual as own, weight, credit
    from of_boxes
    inner join (select curve, {{ exact_sum("influence", 56) }} / count(*) as usual from of_boxes group by curve) as curves using (curve)
) as summed on boxes.box_id = summed.box_id
union all by name
select detections.image_key, detections.class_key, 0 as boxes, accounts.influence, {{ geometry("detections") }}
from placed_detections as detections
inner join (select detection_id, influence from accounts where box_id is null) as accounts on detections.detection_id = accounts.detection_id
where detections.miss_lanes != 0
