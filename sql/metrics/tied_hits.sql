-- How many hits share their score with a false positive of their class, so that their order is a matter of convention.
select count(*) as amount
from (select class_key, score from {{ entries }} as entries where hit_lanes & 1 = 1) as hits
semi join (select class_key, score from {{ entries }} as entries where miss_lanes & 1 = 1) as misses using (class_key, score)
