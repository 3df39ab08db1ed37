-- box_moves: how each box, with its hits, moves a run's figure. Its `own` influence is centred among the boxes of its
-- curve, for slices that false positives cannot be in.
-- Grain: one row per `box_id`.
-- Reads: `stored_boxes`, the rows' accounts
{% from "macros/scoring.jinja" import exact_sum %}
with of_boxes as materialized (
    select box_id, min(class_key) as curve, {{ exact_sum("influence", 56) }} as influence, {{ exact_sum("weight") }} as weight, {{ exact_sum("credit") }} as credit
    from ({{ accounts }}) as accounts
    where box_id is not null
    group by box_id
)

select
    boxes.image_key, boxes.class_key, boxes.object_row, box_id, 1 as boxes, (boxes.verdict = 'missed')::integer as missed, 0 as missed_later,
    influence, influence - usual as own, weight, credit
from of_boxes
inner join (select curve, {{ exact_sum("influence", 56) }} / count(*) as usual from of_boxes group by curve) as curves using (curve)
inner join stored_boxes as boxes using (box_id)
