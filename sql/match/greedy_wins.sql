-- greedy_wins: the matches of some greedy rounds. A pair that wins other lanes in a later round gets another row.
-- Grain: one row per `detection_id`, `box_id` and `lanes`.
-- Reads: the rounds
select
    detection_id,
    box_id,
    overlap,
    won_lanes as lanes,
    won_lanes & counted_lanes as hit_lanes,
    false as is_group_hit
from {{ round }} as round
where won_lanes != 0
