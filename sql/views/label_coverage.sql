-- label_coverage: In how many images each class was verified, and how many of its detections could not be judged.
-- Grain: one row per `label`.
-- Reads: `stored_images`, `stored_class_metrics`, `stored_image_labels`, `stored_detections`
-- Access: needs a run
select
    classes.label,
    classes.name,
    coalesce(labels.present, 0) as present,
    coalesce(labels.absent, 0) as absent,
    coalesce(labels.present + labels.absent, 0) / (select count(*) from stored_images where is_evaluated) as verified_share,
    coalesce(unjudged.detections, 0) as unverified_detections
from stored_class_metrics as classes
left join (
    select class_key, count(*) filter (where is_present) as present, count(*) filter (where not is_present) as absent
    from stored_image_labels
    group by class_key
) as labels using (class_key)
left join (
    select class_key, count(*) as detections from stored_detections where reason = 'unverified class' group by class_key
) as unjudged using (class_key)
order by class_key
