-- lane_metrics: AP and recall of each class in each lane. The label is null for the pool of all classes.
-- Grain: one row per `label`, `range` and `threshold`.
-- Reads: `stored_curves`, `lanes`, `stored_classes`
-- Access: needs a run
select
    classes.label,
    classes.name,
    lanes.range,
    lanes.threshold,
    curves.total as boxes,
    curves.found / curves.total as recall,
    curves.ap
from stored_curves as curves
inner join lanes on curves.range_index * {{ protocol.matching.thresholds | length }} + curves.threshold_index = lanes.lane
left join stored_classes as classes on curves.class_key = classes.class_key
order by curves.class_key, lanes.lane
