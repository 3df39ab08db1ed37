-- packed_sample: whether one of a text column's first cells holds a list of lists.
-- Grain: one row.
-- Reads: a table's columns by position
select count(*) filter (where regexp_matches(c{{ index }}, '^\s*[\[(]\s*[\[(]')) > 0 as is_packed
from (
    select c{{ index }}
    from ({{ cells }}) as cells
    limit 2000
) as first_cells
