-- margins: half the width of the 95% interval of a figure, and with `per_class` of each class's too.
-- Grain: one row per `label`.
-- Reads: a slice's resamples
{% from "macros/intervals.jinja" import margin %}
select
    {{ "label" if per_class else "null::varchar as label" }},
    {{ margin("ap") }} as margin
from ({{ resamples }}) as resamples
group by all
order by label nulls first
