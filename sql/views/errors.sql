-- errors: Each false positive, and each missed box that none of them points at, with its TIDE type.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `typed_errors`, `stored_images`, `stored_classes`, `stored_boxes`
-- Access: needs a run with overlaps
{% from "macros/figures.jinja" import unexplained_misses %}
with typed as {{ "not " if is_large }}materialized (from typed_errors),

every_error as (
    from typed
    union all by name
    select image_key, class_key, 'Miss' as error, box_id
    from ({{ unexplained_misses("typed") }}) as misses
)

select
    errors.error::varchar as error,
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
