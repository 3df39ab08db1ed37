-- intervals: a slice's rows, with 95% intervals from its resamples.
-- Grain: that of the slice.
-- Reads: `stored_classes`, a slice, and its resamples
{% from "macros/intervals.jinja" import margin, same_row %}
with estimates as (
    {{ estimates }}
),

margins as (
    select
{% for key in keys %}
        {{ key | identifier }},
{% endfor %}
        {{ margin("ap") }} as ap,
        {{ margin("normalized_ap") }} as normalized_ap
    from ({{ resamples }}) as given
    group by all
)

select
    estimates.*,
{% for name in ("ap", "normalized_ap") %}
    if(estimates.{{ name }} < margins.{{ name }}, 0, estimates.{{ name }} - margins.{{ name }}) as {{ name }}_low,
    if(estimates.{{ name }} + margins.{{ name }} > 1, 1, estimates.{{ name }} + margins.{{ name }}) as {{ name }}_high{{ "," if not loop.last }}
{% endfor %}
from estimates
left join margins on {{ same_row("estimates", "margins", keys) }}
order by {% for key in groups %}estimates.{{ key | identifier }}, {% endfor %}{{ "(select class_key from stored_classes where stored_classes.label = estimates.label)" if keys != groups else "estimates.ap" }}
