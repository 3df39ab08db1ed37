-- errors: Each false positive, and each missed box that none of them points at, with its TIDE type.
-- Needs a run.
with typed as {{ "not " if passes > 1 }}materialized (from typed_errors),

every_error as (
    from typed
    union all by name
    select image_key, class_key, 'Miss' as error, box_id
    from stored_boxes
    anti join (from typed where error in ('Loc', 'Cls')) as pointers using (box_id)
    where verdict = 'missed'
)

select
    errors.error,
    images.image_id,
    classes.label,
    classes.name,
    errors.detection_id,
    errors.score,
    errors.box_id,
    errors.overlap
from every_error as errors
inner join stored_images as images using (image_key)
inner join stored_classes as classes using (class_key)
