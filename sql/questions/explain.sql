-- explain: every box and detection of one image, with the rule that decided it.
-- Grain: one row per `item` and `id`.
-- Reads: `placed_boxes`, `placed_detections`, `stored_classes`
with judged as (
    select
        'box' as item, box_id as id, class_key, null::double as score, verdict, reason, detection_id as partner, overlap,
        x_min, x_max, y_min, y_max
    from placed_boxes
    where image_key = {{ image.image_key }}
    union all
    select
        'detection', detection_id, class_key, score, verdict, reason, coalesce(box_id, nearest_box_id), overlap,
        x_min, x_max, y_min, y_max
    from placed_detections
    where image_key = {{ image.image_key }} and detection_id between {{ image.first_detection or 0 }} and {{ image.last_detection or 0 }}
)

select
    judged.item,
    judged.id,
    classes.label,
    classes.name,
    judged.* exclude (item, id, class_key),
    map_from_entries([
{% for reason, rule in explanations.items() %}
        ({{ reason | literal }}, {{ rule | literal }}){{ "," if not loop.last }}
{% endfor %}
    ])[judged.reason] as rule
from judged
inner join stored_classes as classes using (class_key)
order by judged.item, judged.verdict = 'ignored', judged.score desc, judged.id
