-- judged: the relationships whose classes both take part in the image's own, or of which one is labelled and does not;
-- and those that are excluded whatever the labels say.
-- Grain: one row per `detection_id`. The others are left out: their verdict follows from their absence.
-- Reads: `candidates`, `verified`, `input_classes`
with statements as (
    select verified.image_key, classes.label, verified.has_box from verified inner join input_classes as classes using (class_key)
)

select
    candidates.*,
    null::boolean as has_box,
    null::boolean as is_present,
    null::boolean as is_exhaustive,
    {{ matching.lanes() }}::bigint as open_lanes,
    coalesce(early_exclusion, late_exclusion) as exclusion
from candidates
left join statements as subjects on candidates.image_key = subjects.image_key and subject_label = subjects.label
left join statements as objects on candidates.image_key = objects.image_key and object_label = objects.label
where early_exclusion is not null or (subjects.has_box and objects.has_box) or not subjects.has_box or not objects.has_box
