-- report_classes: the classes with the most boxes, of those that have boxes or false positives.
-- Grain: one row per `label`.
-- Reads: `class_metrics`
select * from class_metrics where boxes > 0 or fp > 0 order by boxes desc, label limit {{ most }}
