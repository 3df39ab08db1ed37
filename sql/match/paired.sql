-- matches: every pair, where no two can share a box or a detection.
-- Grain: one row per `detection_id`.
-- Reads: `pairs`
select detection_id, box_id, overlap, lanes, lanes & counted_lanes as hit_lanes, false as is_group_hit from pairs where lanes != 0
