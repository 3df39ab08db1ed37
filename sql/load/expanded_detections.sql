-- expanded_detections: each detection, followed by a copy for each ancestor of its class. The copies share its
-- prediction_id.
-- Grain: one row per `detection_id`.
-- Reads: `all_class_keys`, the detections, their lineage
with every_class as (select class_key, null as exclusion from all_class_keys),

lineage as (from ({{ lineage }}) as both_ways where is_upward)

select
    (row_number() over (order by given.detection_id, lineage.place))::integer as detection_id,
    given.{{ "prediction_id" if "prediction_id" in data.detections.columns else "detection_id" }} as prediction_id,
    lineage.target_key as class_key,
{% for name in data.stored_columns("detections") if name not in ("detection_id", "prediction_id", "class_key") %}
    given.{{ name }}{{ "," if not loop.last }}
{% endfor %}
from {{ rows }} as given
inner join lineage on given.class_key = lineage.class_key
order by 1
