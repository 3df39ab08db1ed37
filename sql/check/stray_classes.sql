-- stray_classes: whether the predictions have any class that the ground truth knows, with examples from both. If
-- there are stray labels, also those and the true ones.
-- Grain: one row.
-- Reads: `input_labels`, `input_classes`
with marked as (
    select
        *,
        object_count > 0 or in_hierarchy{{ " or is_listed" if data.lists_classes }} as is_true,
        is_true{{ " or class_key in (select class_key from input_labels)" if data.labels.rows and not (data.lists_classes or data.has_hierarchy) }} as is_known
    from input_classes
)

select
    coalesce(sum(detection_count) filter (where is_known), 0)::bigint as shared_detections,
    list(label) filter (where not is_true) as strays,
    if(bool_and(is_true), [], list(label) filter (where is_true)) as true_labels,
    min(label, 3) filter (where is_known) as known,
    min(label, 3) filter (where detection_count > 0) as examples
from marked
