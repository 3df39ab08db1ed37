-- stray_classes: whether the predictions have any class that the ground truth knows, with examples from both.
-- Grain: one row.
-- Reads: `input_labels`, `input_classes`
with marked as (
    select
        *,
        object_count > 0 or in_hierarchy{{ " or is_listed" if data.lists_classes }}
        {{- " or class_key in (select class_key from input_labels)" if data.labels.rows and not (data.lists_classes or data.has_hierarchy) }} as is_known
    from input_classes
)

select
    coalesce(sum(detection_count) filter (where is_known), 0)::bigint as shared_detections,
    bool_or(object_count = 0 and not in_hierarchy{{ " and not is_listed" if data.lists_classes }}) as has_strays,
    min(label, 3) filter (where is_known) as known,
    min(label, 3) filter (where detection_count > 0) as examples
from marked
