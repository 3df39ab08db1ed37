-- entries: the detections that are on a curve in some lane, with the task that ranks them.
-- Grain: a row for each such detection.
-- Reads: `outcomes`, `scope_classes`
select
    columns('^(score|.*_tie|is_group_hit|.*_lanes)$'),
    outcomes.class_key,
    classes.bucket
from outcomes
inner join scope_classes as classes on outcomes.class_key = classes.class_key
where hit_lanes | miss_lanes != 0
