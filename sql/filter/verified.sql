-- verified: each image and class that the ground truth speaks of, by a label or by a box, after expansion. A detection
-- of it that matches nothing is a false positive in its open lanes: in none, if not every object is annotated.
-- Grain: one row per `pair_key`.
-- Reads: the task's labels, `part_images`, `lineage`, `boxes`
{% from "macros/scoring.jinja" import packed %}
with statements as (
    select labels.image_key, lineage.target_key as class_key, confidence, false as has_box, is_exhaustive
    from {{ labels }} as labels
    inner join (from part_images where exclusion is null) as images using (image_key)
    inner join (from lineage where exclusion is null and (place = 0 or {{ expands | literal }})) as lineage
        on labels.class_key = lineage.class_key and coalesce(confidence = 1, false) = lineage.is_upward
    union all
    select image_key, class_key, 1, true, null from boxes where exclusion is null
)

select
    {{ packed(pair_key, "statements.") }} as pair_key,
    min(image_key) as image_key,
    min(class_key) as class_key,
    bool_or(confidence = 1) as is_present,
    bool_or(has_box) as has_box,
    coalesce(bool_and(is_exhaustive), true) as is_exhaustive,
    if(bool_and(statements.is_exhaustive) is false, 0, {{ matching.lanes() }})::{{ matching.lanes_type }} as open_lanes
from statements
group by pair_key
having bool_or(confidence is not null)
