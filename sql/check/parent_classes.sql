-- The classes that have descendants.
select label from input_classes where class_key in (select ancestor_key from input_ancestors)
