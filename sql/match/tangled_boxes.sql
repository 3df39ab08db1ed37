-- tangled_boxes: the boxes of detections that have a choice. Only around these does greedy matching need rounds.
-- Grain: one row per `box_id`.
-- Reads: `pairs`
select distinct box_id
from pairs
semi join (
    select detection_id from pairs where lanes != 0 group by detection_id having count(*) > 1
) as choosers using (detection_id)
where lanes != 0
