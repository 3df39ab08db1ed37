-- tallies: what one task counts by class. Those of all tasks add up. The boxes to find are the objects and the groups.
-- Grain: one row per `class_key`, `tally` and `range_index`.
-- Reads: `boxes`
select class_key, if(is_group, 'groups', 'objects') as tally, ranges.range::integer as range_index, sum(boxes)::bigint as amount
from (select class_key, is_group, counted_lanes, count(*) as boxes from boxes group by all) as counted
inner join range({{ matching.ranges | length }}) as ranges on counted_lanes >> (ranges.range * {{ matching.thresholds | length }}) & 1 = 1
group by all
