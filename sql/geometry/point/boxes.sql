-- boxes: the same, but only a point that was answered yes is one to find.
-- Grain: one row per `box_id`.
-- Reads: `boxes`
select * replace (
    case point_answer when 'no' then {{ "verified absent" | reason }} when 'unsure' then {{ "unsure" | reason }} end as kind,
    if(point_answer = 'yes', counted_lanes, 0) as counted_lanes
)
from boxes
