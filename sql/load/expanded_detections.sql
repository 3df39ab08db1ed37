-- Each detection, followed by a copy for each ancestor of its class. The copies share its prediction_id.
with lineage as (
    select
        class_key,
        class_key as target_key
    from all_class_keys
    union all
    select
        class_key,
        ancestor_key
    from input_ancestors
)

select
    (row_number() over (order by given.detection_id, target_key != given.class_key, target_key))::integer as detection_id,
    given.{{ "prediction_id" if "prediction_id" in data.detections.columns else "detection_id" }} as prediction_id,
    lineage.target_key as class_key,
{% for name in data.stored_columns("detections") if name not in ("detection_id", "prediction_id", "class_key") %}
    given.{{ name }}{{ "," if not loop.last }}
{% endfor %}
from {{ rows }} as given
inner join lineage on given.class_key = lineage.class_key
order by 1
