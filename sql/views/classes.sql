-- classes: Every class, with its name and its place in the hierarchy.
-- Grain: one row per `label`.
-- Reads: `keyed_classes`
select * exclude (class_key) from keyed_classes
