-- class_means: each class's influence for its weight, outside the slices that are `explained`. Beside a weak slice, the
-- rest of its class looks strong.
-- Grain: one row per `class_key`.
-- Reads: the coded images, classes and rows
{% from "macros/search.jinja" import meets, with_read_codes %}
select class_key, coalesce(sum({{ value }}) / nullif(sum(weight), 0), 0) as usual
from {{ with_read_codes(rows, images, classes, explained | sum(start=[])) }}
where true{% for conditions in explained %} and not {{ meets(conditions) }}{% endfor +%}
group by class_key
