-- dataset_statistics: The size of the dataset, as in the COCO paper. Crowds and groups are counted apart.
-- Grain: one row.
-- Reads: `instances`, `image_statistics`
with things as materialized (select distinct object_id, size, is_crowd from instances)

select
    count(*) as images,
    coalesce(sum(instances), 0)::bigint as instances,
    (select count(*) from things where is_crowd) as crowds,
    (select count(distinct class_key) from instances where not is_crowd) as classes,
    sum(classes) / count(*) as classes_per_image,
    sum(instances) / count(*) as instances_per_image,
    (select median(size) from things where not is_crowd) as median_relative_area
from image_statistics
