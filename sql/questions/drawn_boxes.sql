-- drawn_boxes: the boxes and the confident detections of a few images, the mistakes first.
-- Grain: one row per `image_id`, `verdict` and `outline`.
-- Reads: `keyed_images`, `placed_detections`, `placed_boxes`, `stored_detections`, `stored_classes`
{% import protocol.geometry.shape_macros as shape %}
with chosen as materialized (
    select image_key, image_id, file_name, width as image_width, height as image_height
    from keyed_images
    where list_contains({{ image_ids | literal }}::varchar[], image_id)
),

judged as (
    select
        image_key, class_key, detection_id as id, score, verdict, reason, {{ shape.outline("placed_detections") }} as outline
    from placed_detections
    semi join chosen using (image_key)
    where score >= {{ lowest | literal }} and verdict != 'ignored'
    union all
    select
        boxes.image_key, boxes.class_key, boxes.box_id, null, 'missed',
        if(boxes.verdict = 'found', 'low score', boxes.reason), {{ shape.outline("boxes") }}
    from placed_boxes as boxes
    semi join chosen on boxes.image_key = chosen.image_key
    anti join (
        select detection_id from stored_detections semi join chosen using (image_key) where score >= {{ lowest | literal }}
    ) as kept on boxes.detection_id = kept.detection_id
    where boxes.verdict != 'ignored'
)

-- Copies under parent classes are drawn once.
select
    chosen.image_id, file_name, image_width, image_height,
    arg_min(classes.name, id) as name,
    max(score) as score,
    verdict,
    arg_min(reason, id) as reason,
    outline
from judged
inner join chosen using (image_key)
inner join stored_classes as classes using (class_key)
group by chosen.image_id, file_name, image_width, image_height, verdict, outline
qualify row_number() over (partition by chosen.image_id, verdict order by max(score) desc, min(id)) <= 40
order by chosen.image_id, verdict = 'tp', score desc, min(id)
