-- class_statistics: The instances of each class as annotated, the commonest first.
-- Grain: one row per `label`.
-- Reads: `instances`, `stored_classes`
select
    classes.label,
    classes.name,
    count(distinct object_id) filter (where not is_crowd) as instances,
    count(distinct object_id) filter (where is_crowd) as crowds,
    count(distinct image_key) as images,
    median(size) filter (where not is_crowd) as median_relative_area
from instances
inner join stored_classes as classes using (class_key)
group by class_key, classes.label, classes.name
order by instances desc, class_key
