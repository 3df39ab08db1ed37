-- The matches as a run keeps them.
-- Grain: one row per (detection_id, box_id), or per lane of it where the lanes measure overlap differently.
select
    detection_id,
    box_id,
    overlap,
    bit_or(lanes) as lanes,
    bit_or(hit_lanes) as hit_lanes
from matches
group by detection_id, box_id, overlap
