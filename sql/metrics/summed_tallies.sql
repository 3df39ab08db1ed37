-- tallies: the sum of every task's.
-- Grain: one row per (class_key, tally, range_index).
select
    class_key,
    tally,
    range_index,
    sum(amount)::bigint as amount
from {{ rows }} as given
group by all
