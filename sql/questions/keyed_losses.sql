-- keyed_losses: each row that loses some of a figure, with the columns of its box or its detection.
-- Grain: one row per `figure`, `box_id` and `detection_id`.
-- Reads: `slice_boxes`, `stored_boxes`, `full_detections`, the rows' losses
{% from "macros/passes.jinja" import detections_in_pass, in_pass with context %}
{% from "macros/views.jinja" import geometry with context %}
{# The user's columns, but for any that an older folder has under one of our names. #}
{% macro own_columns(kind, table, taken=()) -%}
{% for name in data.shown_columns(kind) if name not in schema.SHAPE_COLUMNS and name | lower not in taken | map("lower") %}
    , {{ table }}.{{ name | identifier }} as {{ ("source_" ~ name if name | lower in ("figure", "ap_loss") else name) | identifier }}
{% endfor %}
{%- endmacro %}
with losing as materialized (select * exclude (image_key, class_key) from ({{ losses }}) as losses where true{{ in_pass() }})

select
    boxes.image_key,
    boxes.class_key,
    losing.ap_loss,
    losing.figure,
    losing.reason,
    losing.box_id,
    null::integer as detection_id,
    null::double as score,
    judged.overlap,
    {{ geometry("boxes") }},
    boxes.object_id,
    boxes.annotated_label,
    boxes.is_copy,
    boxes.kind
    {{ own_columns("objects", "boxes") }}
from (from {{ "(%s) as every_box" % all_boxes if all_boxes is defined else "slice_boxes" }} where true{{ in_pass() }}) as boxes
inner join losing on boxes.box_id = losing.box_id
inner join (from stored_boxes where true{{ in_pass() }}) as judged on boxes.box_id = judged.box_id
union all by name
select
    detections.image_key,
    detections.class_key,
    losing.ap_loss,
    losing.figure,
    losing.reason,
    losing.detection_id,
    detections.score,
    detections.overlap,
    {{ geometry("detections") }}
{% if protocol.geometry.places_misses %}
    , points.object_id
    {{ own_columns("objects", "points") }}
    {{ own_columns("detections", "detections", data.objects.attributes) }}
from full_detections as detections
inner join slice_boxes as points on detections.point_row = points.box_id
{% else %}
    {{ own_columns("detections", "detections") }}
from full_detections as detections
{% endif %}
inner join losing on detections.detection_id = losing.detection_id
where detections.miss_lanes != 0{{ detections_in_pass("detections") }}
