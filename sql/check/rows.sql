-- rows: how many of a source's rows meet each check.
-- Grain: one row.
-- Reads: a staged source
{% from "macros/row_checks.jinja" import conditions %}
select
{% if kind == "detections" %}
    min(score) as lowest_score,
    max(score) as highest_score,
{% elif "annotation_id" in part.source.columns %}
    count({{ "distinct if(annotation_id is null, null, object_id)" if part.has_repeats else "annotation_id" }})
    - count(distinct hash(annotation_id)) filter (where annotation_id is not null) as repeated_id,
{% endif %}
{% for name in schema.SHAPE_COLUMNS if name in part.source.columns %}
    count({{ name }}) as with_{{ name }},
{% endfor %}
{% for line in conditions(kind, part.source).splitlines() %}
    {% set name, condition = line.split(": ", 1) %}
    count_if({{ condition }})::bigint as {{ name }}{{ "," if not loop.last }}
{% endfor %}
from {{ part.name }}
