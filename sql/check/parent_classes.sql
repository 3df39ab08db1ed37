-- parent_classes: the classes that have descendants.
-- Grain: one row per `label`.
-- Reads: `input_classes`, `input_ancestors`
select label from input_classes where class_key in (select ancestor_key from input_ancestors)
