-- overall_difference: the overall row of a comparison by class, with the objects gained and lost.
-- Grain: one row.
-- Reads: the differences by class, and the counts of changes
select differences.* exclude (label, name), counts.*
from ({{ differences }}) as differences
cross join ({{ change_counts }}) as counts
where label is null
