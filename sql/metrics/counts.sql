-- counts: each tally over all classes. The detections that no task counted are the unverified ones.
-- Grain: one row per `tally`.
-- Reads: `tallies`
select tally, sum(amount)::bigint as amount from tallies where range_index = 0 group by tally
union all
select 'unverified class', ({{ detections }} - coalesce(sum(amount), 0))::bigint
from tallies
where tally in {{ (("judged",) + exclusions) | literal }}
