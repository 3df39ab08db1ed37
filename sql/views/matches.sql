-- matches: Each match of a detection and a box, once for every lane in which it holds.
-- Grain: one row per `detection_id`, `box_id`, `range` and `threshold`.
-- Reads: `stored_matches`, `lanes`
-- Access: needs a run with overlaps
select
    matches.detection_id,
    matches.box_id,
    lanes.range,
    lanes.threshold,
    matches.overlap,
    matches.hit_lanes >> lanes.lane & 1 = 1 as is_hit
from stored_matches as matches
inner join lanes on matches.lanes >> lanes.lane & 1 = 1
