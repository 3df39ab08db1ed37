-- coded_rows: the coded boxes and false positives together.
-- Grain: theirs.
-- Reads: those two
select * from ({{ boxes }}) as boxes
union all by name
select *, 0 as boxes, 0::double as weight from ({{ misses }}) as misses
