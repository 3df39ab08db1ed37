-- drawn_shapes: some boxes and detections, each with its `partner` of the other kind, which is drawn too: its match, or
-- else the nearest of its class. Of whole images, every box that counts is drawn, and each judged detection.
-- Grain: one row per `is_box` and `id`.
-- Reads: `stored_images`, `stored_classes`, `stored_boxes`, `stored_detections`, `placed_boxes`, `placed_detections`
{% from "geometry/mask/decoding.jinja" import decoded, with_written_mask %}
{% import protocol.geometry.shape_macros as shape %}
{% macro among(ids) %}(select unnest({{ ids | literal }}::bigint[])){% endmacro %}
with whole_images as materialized (
    select image_key from stored_images where image_id in (select unnest({{ image_ids | literal }}::varchar[]))
),

asked_boxes as materialized (
    select box_id from stored_boxes
    where box_id in {{ among(box_ids) }} or (verdict != 'ignored' and image_key in (select image_key from whole_images))
),

nearest as materialized (
    select nearest_box_id as box_id, arg_max(detection_id, (nearest_overlap, -detection_id)) as detection_id
    from stored_detections
    where nearest_box_id in {{ among(box_ids) }}
    group by nearest_box_id
),

asked_detections as materialized (
    select detection_id, coalesce(box_id, nearest_box_id) as box_id from stored_detections
    where
        detection_id in {{ among(detection_ids) }}
        or detection_id in (select detection_id from nearest union all select detection_id from stored_boxes semi join asked_boxes using (box_id))
        or (verdict = 'fp' and score >= {{ lowest | literal }} and image_key in (select image_key from whole_images))
),

shapes as (
{% for kind in ("objects", "detections") %}
    {% set drawn = protocol.geometry.drawn_columns | select("in", data.table(kind).columns) | list %}
    {% set rows %}(
        {% if kind == "objects" %}
        select placed_boxes.*, true as is_box, box_id as id, null::double as score, coalesce(placed_boxes.detection_id, nearest.detection_id) as partner
        from placed_boxes
        left join nearest using (box_id)
        where box_id in (select box_id from asked_boxes union all select box_id from asked_detections)
        {% else %}
        select *, false as is_box, detection_id as id, coalesce(box_id, nearest_box_id) as partner
        from placed_detections
        where detection_id in (select detection_id from asked_detections)
        {% endif %}
    ){% endset %}
    {{ "union all by name" if not loop.first }}
    select
        is_box, id, partner, image_key, class_key, score, verdict::varchar as verdict, reason::varchar as reason, overlap,
    {% if "segmentation" in drawn %}
        if(segmentation is null, null, {{ decoded() }}['runs']) as runs, mask_rows, mask_columns,
    {% endif %}
    {% for name in drawn if name != "segmentation" %}
        {{ name }},
    {% endfor %}
        {{ shape.outline("given") }} as outline
    {% if "segmentation" in drawn %}
    from ({{ with_written_mask("(select * from %s as own union all by name (select null::integer as mask_width, null::integer as mask_height limit 0))" % rows, "stored_images", "") }}) as given
    {% else %}
    from {{ rows }} as given
    {% endif %}
{% endfor %}
)

select shapes.* exclude (image_key, class_key), images.image_id, classes.name
from shapes
inner join stored_images as images using (image_key)
inner join stored_classes as classes using (class_key)
order by is_box desc, score desc, id
