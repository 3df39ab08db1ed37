-- lost_objects: a few of the objects that a later run lost. Each class has its share of them, the largest objects first.
-- Grain: one row per `object_id`.
-- Reads: the changed objects
select object_id, image_id, name
from ({{ changes }}) as changes
where change = 'lost'
order by
    (row_number() over (partition by label order by (x_max - x_min) * (y_max - y_min) desc, object_id) - 0.5) / count(*) over (partition by label),
    object_id
limit {{ most }}
