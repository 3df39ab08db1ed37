-- unnamed_classes: a class of a stored folder that was left out and is now wanted, but has no name to show that the
-- ground truth lists it.
-- Grain: at most one row.
-- Reads: `listed_classes`, `class_list`, `staged_objects`
select label
from listed_classes
semi join class_list using (label)
semi join staged_objects using (label)
where not is_listed and name = label
order by label
limit 1
