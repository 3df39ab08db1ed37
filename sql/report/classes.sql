-- classes: the report's table of classes, under one row for all. Where scores count, so does each row's best cut-off.
-- A row without hits has none, and keeps no detection.
-- Grain: one row per `label`.
-- Reads: `thresholds`, `class_metrics`, `summary`
{% if ranks %}
select label, name, if(label is null, value, ap) as ap,{% for name in extras %} {{ name }},{% endfor +%}
    coalesce(cut.tp + cut.missed, class_metrics.boxes, sum(class_metrics.boxes) over ())::bigint as boxes,
    short_threshold, coalesce(cut.tp, 0) as tp, coalesce(cut.fp, 0) as fp,
    coalesce(cut.missed, class_metrics.boxes, sum(class_metrics.boxes) over ())::bigint as missed,
    cut.precision, coalesce(cut.recall, 0) as recall
from thresholds() as cut
left join class_metrics using (label, name)
cross join (from summary where figure = {{ headline | literal }}) as whole
{% else %}
select label, name, ap,{% for name in extras %} {{ name }},{% endfor %} boxes, tp, fp, boxes - tp as missed, precision, recall
from class_metrics
where ap is not null
union all by name
select '(all classes)' as name, any_value(value) as ap, sum(boxes)::int as boxes, sum(tp)::int as tp, sum(fp)::int as fp, sum(boxes - tp)::int as missed
from class_metrics
cross join (from summary where figure = {{ headline | literal }}) as whole
{% endif %}
order by label is not null, ap, boxes desc, label
