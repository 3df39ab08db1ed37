-- matches: one stage of best-box matching. A detection picks the box that it overlaps most, taken or not, and has no
-- second choice. The best detection to pick a box is its hit.
-- Grain: one row per `detection_id` and `lanes`.
-- Reads: `pairs`, and after the first stage `matches`
with picks as (
    select pairs.* from pairs {{ "anti join matches using (detection_id)" if stage > 0 }}
    where pairs.stage = {{ stage }} and pairs.lanes != 0
    qualify row_number() over (partition by detection_id{{ ", lanes" if by_lane }} order by overlap desc, box_tie) = 1
),

claims as (
    select *, row_number() over (partition by box_id{{ ", lanes" if by_lane }} order by score desc, tie) = 1 as is_first from picks
)

select
    detection_id, box_id, overlap, lanes,
    if(is_first, lanes & counted_lanes, 0) as hit_lanes,
    stage = 1 and hit_lanes != 0 as is_group_hit
from claims
where is_first or absorbs
