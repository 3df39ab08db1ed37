-- excluded_classes: the predicted classes that one reason excludes, the commonest first.
-- Grain: one row per `label`.
-- Reads: `input_classes`, `scope_classes`
select label
from input_classes
inner join scope_classes using (class_key)
where exclusion = {{ reason | literal }} and detection_count > 0
order by detection_count desc, label
limit 4
