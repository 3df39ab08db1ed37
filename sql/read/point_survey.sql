-- point_survey: how many point labels name no class, and the first whose answer is none of the three.
-- Grain: one row.
-- Reads: the numbered rows
select
    count(*) filter (where coalesce(trim(label), '') = '') as unnamed,
    min(object_id) filter (where trim(label) != '' and coalesce(lower(trim(point_answer)), '') not in ('yes', 'no', 'unsure')) as odd_row
from {{ rows }}
