-- image_statistics: The number of instances and of distinct classes in each image, without crowds and groups.
-- Grain: one row per `image_id`.
-- Reads: `keyed_images`, `instances`
select
    images.image_id,
    count(distinct instances.object_id) as instances,
    count(distinct instances.class_key) as classes
from keyed_images as images
left join (from instances where not is_crowd) as instances using (image_key)
where images.is_evaluated
group by images.image_id
order by images.image_id
