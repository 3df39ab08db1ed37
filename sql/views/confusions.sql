-- confusions: How often each class is taken for another, and how the two are related.
-- Grain: one row per `true_label` and `predicted_label`.
-- Reads: `typed_errors`, `stored_boxes`, `keyed_classes`
-- Access: needs a run with overlaps
{% from "macros/chosen.jinja" import kept, kept_rows with context %}
with {{ kept_rows() }}pairs as (
    select
        boxes.class_key as true_key,
        errors.class_key as predicted_key,
        count(*) as detections,
        count(distinct boxes.box_id) as objects,
        max(errors.score) as top_score
    from {{ kept("typed_errors", "detection_id") }} as errors
    inner join {{ kept("stored_boxes", "box_id") }} as boxes using (box_id)
    where errors.error = 'Cls'
    group by all
)

select
    actual.label as true_label,
    actual.name as true_name,
    predicted.label as predicted_label,
    predicted.name as predicted_name,
    case
        when list_contains(actual.ancestors, predicted.label) then 'parent'
        when list_contains(predicted.ancestors, actual.label) then 'child'
        when list_has_any(actual.parents, predicted.parents) then 'sibling'
{% if "supercategory" in data.classes.attributes %}
        when actual.supercategory = predicted.supercategory then 'sibling'
{% endif %}
    end as relation,
    pairs.detections,
    pairs.objects,
    pairs.top_score
from pairs
inner join keyed_classes as actual on pairs.true_key = actual.class_key
inner join keyed_classes as predicted on pairs.predicted_key = predicted.class_key
order by pairs.objects desc, pairs.detections desc, true_label, predicted_label
