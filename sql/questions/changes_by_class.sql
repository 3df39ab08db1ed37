-- changes_by_class: the objects gained and lost in each class, the largest change first.
-- Grain: one row per `label`.
-- Reads: the changed objects
select
    label,
    name,
    count(*) filter (where change = 'gained') as gained,
    count(*) filter (where change = 'lost') as lost
from ({{ changes }}) as changes
group by label, name
order by abs(gained - lost) desc, gained + lost desc, label
