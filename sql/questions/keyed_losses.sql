-- keyed_losses: each row that loses some of a figure, by key. One that is right at the threshold of the views, but wrong
-- at a stricter one, is a loose box.
-- Grain: one row per `figure`, `box_id` and `detection_id`.
-- Reads: `slice_boxes`, `stored_boxes`, `full_detections`, the rows' accounts
{% from "macros/scoring.jinja" import exact_sum %}
{% from "macros/views.jinja" import geometry with context %}
{# The user's columns, but for any that an older folder has under one of our names. #}
{% macro own_columns(kind, table) -%}
{% for name in data.shown_columns(kind) if name not in schema.SHAPE_COLUMNS %}
    , {{ table }}.{{ name | identifier }} as {{ ("source_" ~ name if name | lower in ("figure", "ap_loss") else name) | identifier }}
{% endfor %}
{%- endmacro %}
with losing as materialized (
{% if protocol.matching.thresholds | length > 1 %}
    select part, counts, box_id, detection_id, {{ exact_sum("loss", 61) }} as ap_loss from ({{ accounts }}) as accounts where loss > 0 group by all
{% else %}
    select part, counts, box_id, detection_id, loss as ap_loss from ({{ accounts }}) as accounts where loss > 0
{% endif %}
)

select
    boxes.image_key,
    boxes.class_key,
    losing.ap_loss,
    losing.part as figure,
    case when judged.verdict = 'missed' then judged.reason when losing.counts > 0 then 'over the cap' else 'loose box' end as reason,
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
from slice_boxes as boxes
inner join losing on boxes.box_id = losing.box_id
inner join stored_boxes as judged on boxes.box_id = judged.box_id
union all by name
select
    detections.image_key,
    detections.class_key,
    losing.ap_loss,
    losing.part as figure,
    if(detections.verdict = 'fp', detections.reason::varchar, 'loose box') as reason,
    losing.detection_id,
    detections.score,
    detections.overlap,
    {{ geometry("detections") }}
    {{ own_columns("detections", "detections") }}
from full_detections as detections
inner join losing on detections.detection_id = losing.detection_id
where detections.miss_lanes != 0
