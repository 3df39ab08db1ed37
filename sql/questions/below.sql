-- below: how many rows of a slice have a value, and those whose value is under the floor.
-- Grain: one row.
-- Reads: a slice
with given as (
    select
        {{ column }} as value,
        [{% for key in keys %}coalesce({{ key | identifier }}::varchar, 'null'){{ ", " if not loop.last }}{% endfor %}]::varchar[] as keys
    from ({{ rows }}) as sliced
)

select
    count(value) as checked,
    list({'keys': keys, 'value': value} order by value, keys) filter (where value < {{ floor | literal }}) as failed
from given
