-- angles: for each way of reading the two sides' angles, how many long objects have a detection of their size and place
-- that points another way. A null factor leaves a side as it was read. The first objects stand for all.
-- Grain: one row per `trial`.
-- Reads: `input_objects`, `input_detections`, `input_images`
with first_objects as materialized (select * from input_objects order by object_row limit 2000),

{% for side, rows in {"objects": "first_objects", "detections": "input_detections semi join first_objects using (image_key, class_key)"}.items() %}
    {% set across, down = (" * images.width", " * images.height") if side in scaled else ("", "") %}
{{ side }} as materialized (
    select
        *,
        sqrt(pow(first_x, 2) + pow(first_y, 2)) as first_side,
        greatest(first_side, second_side) as long_side,
        least(first_side, second_side) as short_side,
        atan2(first_y, first_x) as turn,
        if(second_side > first_side, pi() / 2, 0) as to_long_side
    from (
        select
            given.image_key, given.class_key, written_angle, {{ "object_row" if side == "objects" else "detection_id, score" }},
            (x_min + x_max) / 2{{ across }} as x, (y_min + y_max) / 2{{ down }} as y,
            (quadrilateral[3] - quadrilateral[1]){{ across }} as first_x, (quadrilateral[4] - quadrilateral[2]){{ down }} as first_y,
            sqrt(pow((quadrilateral[5] - quadrilateral[3]){{ across }}, 2) + pow((quadrilateral[6] - quadrilateral[4]){{ down }}, 2)) as second_side
        from (select * from {{ rows }}) as given
        inner join (select image_key, width, height from input_images) as images using (image_key)
    ) as placed
),

{% endfor %}
pairs as (
    select
{% for side in ("objects", "detections") %}
        {{ side }}.written_angle as {{ side }}_angle, {{ side }}.turn as {{ side }}_turn,
{% endfor %}
        objects.to_long_side - detections.to_long_side as quarter
    from objects
    inner join detections
        on objects.image_key = detections.image_key and objects.class_key = detections.class_key
        and abs(objects.x - detections.x) < objects.short_side / 2 and abs(objects.y - detections.y) < objects.short_side / 2
    where objects.long_side > 1.5 * objects.short_side and detections.long_side / objects.long_side between 0.7 and 1.4
    qualify row_number() over (partition by objects.object_row order by detections.score desc, detections.detection_id) = 1
)

select
    trials.trial,
    count(pairs.quarter) as pairs,
    count(*) filter (
        where abs(sin(
            coalesce(objects_angle * trials.objects, objects_turn) - coalesce(detections_angle * trials.detections, detections_turn) + quarter
        )) > sin(radians(15))
    ) as crossing
from ({{ trials }}) as trials
left join pairs on true
group by trials.trial
order by trials.trial
