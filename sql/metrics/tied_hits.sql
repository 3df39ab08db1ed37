-- tied_hits: how many hits share their score with a false positive of their class, so that their order is a matter of
-- convention. Among many detections and classes, every few classes stand for all.
-- Grain: one row.
-- Reads: the outcomes of some classes
with sampled as {{ "not " if stride == 1 }}materialized (
    select class_key, score, hit_lanes, miss_lanes from {{ outcomes }} as entries where class_key % {{ stride }} = 0
),

hits as materialized (
    select class_key, score from sampled where hit_lanes & 1 = 1
)

select
    count(*) as hits,
    count(misses.score) as tied
from hits
left join (
    select distinct class_key, score from sampled semi join hits using (class_key, score) where miss_lanes & 1 = 1
) as misses using (class_key, score)
