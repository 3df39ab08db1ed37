-- side_table: the first row without an id, and the first id whose rows disagree.
-- Grain: one row.
-- Reads: a side table
with ids as (
    select
        {{ key }} as id,
        min(side_row) as first_row,
        max(side_row) as last_row,
        min(hash({{ columns | map("identifier") | join(", ") }})) != max(hash({{ columns | map("identifier") | join(", ") }})) as is_conflict
    from {{ name }}
    group by {{ key }}
)

select
    min(first_row) filter (where id is null) as no_id,
    min(last_row) filter (where is_conflict) as conflict,
    arg_min(id, last_row) filter (where is_conflict) as repeated_id
from ids
