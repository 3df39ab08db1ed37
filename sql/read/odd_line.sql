-- odd_line: the first line with one of the given counts of numbers.
-- Grain: at most one row.
-- Reads: numbered lines
select
    file_index,
    line,
    label,
    len(numbers) as numbers
from {{ lines }}
where list_contains({{ counts | literal }}, len(numbers))
order by file_index, line
limit 1
