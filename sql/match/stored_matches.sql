-- stored_matches: the matches as a run keeps them.
-- Grain: one row per `detection_id`, `box_id` and `overlap`.
-- Reads: `matches`
select
    detection_id,
    box_id,
    overlap,
    bit_or(lanes) as lanes,
    bit_or(hit_lanes) as hit_lanes
from matches
group by detection_id, box_id, overlap
