-- input_classes: every class, with its numbers of rows.
-- Grain: one row per `class_key`.
-- Reads: `all_class_keys`, `input_objects`, `input_detections`
select
    classes.* replace (coalesce(classes.name, classes.label) as name),
{% for table in ("object", "detection") %}
    coalesce({{ table }}s.row_count, 0)::integer as {{ table }}_count{{ "," if not loop.last }}
{% endfor %}
from all_class_keys as classes
{% for table in ("object", "detection") %}
left join (
    select
        class_key,
        count(*) as row_count
    from input_{{ table }}s
    group by class_key
) as {{ table }}s using (class_key)
{% endfor %}
