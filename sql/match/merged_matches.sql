-- merged_matches: each detection's matches in all its lanes, for protocols with more than one.
-- Grain: one row per `detection_id`.
-- Reads: `matches`
select detection_id, bit_or(lanes) as lanes, bit_or(hit_lanes) as hit_lanes, false as is_group_hit
from matches
group by detection_id
