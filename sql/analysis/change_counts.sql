{# How many objects were gained and lost. #}
select
    count(*) filter (where change = 'gained') as gained,
    count(*) filter (where change = 'lost') as lost
from ({{ changes }}) as changes
