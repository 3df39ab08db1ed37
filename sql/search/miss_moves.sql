-- miss_moves: how each false positive moves a run's figure, beside its geometry.
-- Grain: one or more rows for each false positive.
-- Reads: `placed_detections`, the rows' accounts
{% from "macros/views.jinja" import geometry with context %}
select detections.image_key, detections.class_key, accounts.influence, {{ geometry("detections") }}
from placed_detections as detections
inner join (select detection_id, influence from ({{ accounts }}) as accounts where box_id is null) as accounts using (detection_id)
where detections.miss_lanes != 0
