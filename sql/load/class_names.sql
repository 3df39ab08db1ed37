-- class_names: the label and name of the classes that are listed, or of the others.
-- Grain: one row per `label`.
-- Reads: a table of classes
select label, coalesce(name, label) as name from {{ classes }} where is_listed = {{ is_listed | literal }} order by class_key
