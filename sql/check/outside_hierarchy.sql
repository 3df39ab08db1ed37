-- outside_hierarchy: the classes that have boxes but no place in the hierarchy, the commonest first.
-- Grain: one row per `label`.
-- Reads: `input_objects`, `class_keys`
select
    classes.label,
    count(*) as boxes
from input_objects
inner join (from class_keys where not in_hierarchy) as classes using (class_key)
group by classes.label
order by boxes desc, classes.label
