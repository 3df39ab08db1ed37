-- change_counts: how many objects were gained and lost.
-- Grain: one row.
-- Reads: the changed objects
select
    count(*) filter (where change = 'gained') as gained,
    count(*) filter (where change = 'lost') as lost
from ({{ changes }}) as changes
