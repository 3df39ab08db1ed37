-- commonest_classes: the classes with the most instances.
-- Grain: one row per `label`.
-- Reads: `class_statistics`
select label, name, instances from class_statistics order by instances desc, label limit {{ most }}
