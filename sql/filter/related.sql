-- verified: the classes that each image has a label of, or that take part in one of its relationships and so have a box.
-- Grain: one row per `pair_key`.
-- Reads: the task's labels, `part_images`, `boxes`, `input_classes`
{% from "macros/scoring.jinja" import packed %}
with statements as (
    select image_key, class_key, confidence, false as has_box
    from {{ labels }} as labels
    semi join (from part_images where exclusion is null) as images using (image_key)
    union all
    select image_key, classes.class_key, 1, true
    from (select image_key, unnest([subject_label, object_label]) as label from boxes) as parties
    inner join input_classes as classes using (label)
)

select
    {{ packed(pair_key, "statements.") }} as pair_key,
    min(image_key) as image_key,
    min(class_key) as class_key,
    bool_or(confidence = 1) as is_present,
    bool_or(has_box) as has_box,
    true as is_exhaustive,
    {{ matching.lanes() }}::bigint as open_lanes
from statements
group by pair_key
having bool_or(confidence is not null)
