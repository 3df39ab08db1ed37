-- miss_changes: the moves of a later run's false positives, and the earlier run's reversed.
-- Grain: that of the moves.
-- Reads: each run's moves
select * replace (-influence as influence) from ({{ earlier }}) as earlier
union all by name
select * replace (coalesce(image_key, -1) as image_key) from ({{ later }}) as later
