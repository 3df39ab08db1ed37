-- tallies: the sum of every task's, and the detections that none counted, which are the unverified ones.
-- Grain: one row per (class_key, tally, range_index).
select
    class_key,
    tally,
    range_index,
    sum(amount)::bigint as amount
from {{ rows }} as given
group by all
union all
select
    class_key,
    'unverified class',
    0,
    (classes.detection_count - coalesce(counted.amount, 0))::bigint as unverified
from input_classes as classes
left join (
    select class_key, sum(amount) as amount from {{ rows }} as given where tally in {{ (("judged",) + exclusions) | literal }} group by class_key
) as counted using (class_key)
where unverified > 0
