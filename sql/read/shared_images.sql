-- shared_images: how many images have their best detection under one label, and an object under another.
-- Grain: one row per `written` and `true_label`.
-- Reads: a source of detections, `staged_objects`
with best as (
    select
        image_id,
        arg_max(label, (score, label)) as written
    from ({{ rows }}) as given
    group by image_id
)

select
    best.written,
    objects.label as true_label,
    count(distinct image_id) as images
from best
inner join staged_objects as objects using (image_id)
group by best.written, objects.label
