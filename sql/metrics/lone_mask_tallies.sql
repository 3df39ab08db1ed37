-- lone_mask_tallies: the masks that no box equals.
-- Grain: one row per `class_key`.
-- Reads: `boxes`
select class_key, 'masks without a box' as tally, 0 as range_index, count(*) as amount
from boxes
where equal_boxes = 0 and not is_copy
group by class_key
