{# A slice's rows, with 95% intervals from its resamples. #}
{% from "macros/intervals.jinja" import margin, same_row %}
with estimates as (
    select *, row_number() over () as place from ({{ estimates }}) as given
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
    estimates.* exclude (place),
{% for name in ("ap", "normalized_ap") %}
    if(estimates.{{ name }} < margins.{{ name }}, 0, estimates.{{ name }} - margins.{{ name }}) as {{ name }}_low,
    if(estimates.{{ name }} + margins.{{ name }} > 1, 1, estimates.{{ name }} + margins.{{ name }}) as {{ name }}_high{{ "," if not loop.last }}
{% endfor %}
from estimates
left join margins on {{ same_row("estimates", "margins", keys) }}
order by estimates.place
