-- confusion_cells: the counts of the confusion matrix, by key, in all images or in those of one pass.
-- Grain: counts, which add up.
-- Reads: `placed_detections`, `placed_boxes`, `stored_detections`, `stored_boxes`
{% from "macros/chosen.jinja" import argument, kept, kept_rows with context %}
{% from "macros/passes.jinja" import detections_in_pass, in_pass with context %}
{% from "macros/touching.jinja" import touching %}
{% set geometry = protocol.geometry %}
{% macro shape_columns(table) %}{{ (schema.BOUNDS + geometry.measured_columns(table)) | join(", ") }}{% endmacro %}
with {{ kept_rows() }}judged as not materialized (
    select detection_id, class_key, verdict, box_id
    from {{ kept("stored_detections", "detection_id") }}
    where verdict != 'ignored' and score >= {{ argument("min_score") }}::double{{ detections_in_pass() }}
),

hits as materialized (select detection_id, class_key, box_id from judged where verdict = 'tp'),

unfound as (
    select box_id, object_id, image_key, is_copy, {{ shape_columns("objects") }}
    from {{ kept("placed_boxes", "box_id") }} as boxes
    anti join hits using (box_id)
    where verdict != 'ignored'{{ in_pass() }}
),

suspects as (
    select detection_id, image_key, class_key, score, {{ shape_columns("detections") }}
    from {{ kept("placed_detections", "detection_id") }}
    where verdict = 'fp' and score >= {{ argument("min_score") }}::double{{ detections_in_pass() }}
),

touching as (
{{ touching("suspects.detection_id, suspects.image_key, suspects.class_key, suspects.score, unfound.box_id, unfound.object_id, unfound.is_copy", "suspects", "unfound", geometry) }}
),

-- No label of an object is another class than the object's.
wishes as (
    select image_key, detection_id, class_key, score, list(box_id order by overlap desc, is_copy, box_id) as box_ids
    from touching
    anti join (select object_id, class_key from placed_boxes where true{{ in_pass() }}) as own_labels using (object_id, class_key)
    where overlap >= {{ protocol.matching.primary_overlap | literal }}
    group by image_key, detection_id, class_key, score
),

-- In each image, the best score first takes the closest box that is still free.
turns as (
    select
        unnest(list(class_key order by score desc, detection_id)) as class_key,
        unnest(list_reduce(list(box_ids::bigint[] order by score desc, detection_id), lambda taken, wanted: list_append(taken, list_filter(wanted, lambda box: not list_contains(taken, box))[1]), []::bigint[])) as box_id -- noqa: PRS
    from wishes
    group by image_key
),

pairs as materialized (
    select class_key, box_id from hits
    union all
    select class_key, box_id from turns where box_id is not null
)

select boxes.class_key as true_key, pairs.class_key as predicted_key, count(*) as count
from {{ kept("stored_boxes", "box_id") }} as boxes
left join pairs using (box_id)
where boxes.verdict != 'ignored'{{ in_pass() }}
group by all
union all
select null, class_key, detections.count - coalesce(paired.count, 0)
from (select class_key, count(*) as count from judged group by class_key) as detections
left join (select class_key, count(*) as count from pairs group by class_key) as paired using (class_key)
