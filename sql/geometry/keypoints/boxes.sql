-- boxes: the same, but an object without a labelled point does not count.
-- Grain: one row per `box_id`.
-- Reads: `boxes`
select * exclude (is_bare) replace (
    coalesce(kind, if(is_bare, {{ "no keypoints" | reason }}, null)) as kind,
    if(is_bare, 0, counted_lanes) as counted_lanes
)
from (
    select *, coalesce(keypoint_count, len(list_filter(keypoints, lambda item, place: place % 3 = 0 and item > 0))) = 0 as is_bare -- noqa: PRS
    from boxes
) as counted
