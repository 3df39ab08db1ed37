-- hierarchy: each class with its parents and its AP.
-- Grain: one row per `label`.
-- Reads: `classes`, `class_metrics`
select label, name, parents, ap, boxes from classes left join class_metrics using (label, name) order by name, label
