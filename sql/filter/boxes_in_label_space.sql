-- boxes: the same, each in the lanes of its description's groups, and excluded if that was not asked of its image.
-- Grain: one row per `box_id`.
-- Reads: `boxes`, `verified`
select boxes.* replace (
    coalesce(boxes.exclusion, if(verified.pair_key is null, {{ "outside the label space" | reason }}, null)) as exclusion,
    verified.open_lanes as open_lanes,
    boxes.counted_lanes & coalesce(verified.open_lanes, 0) as counted_lanes
)
from boxes
left join verified on boxes.pair_key = verified.pair_key
