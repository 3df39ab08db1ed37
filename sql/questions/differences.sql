-- differences: B minus A for each row of a slice. Both runs see the same resamples, so the interval is paired.
-- Grain: that of the slice.
-- Reads: each run's rows of the slice
{% from "macros/intervals.jinja" import margin, same_row %}
{# The runs can have other names for one class. #}
{% set ids = keys[:-1] if per_class else keys %}
{% if resamples_a %}
with margins as (
    select
    {% for key in keys %}
        a.{{ key | identifier }},
    {% endfor %}
        {{ margin("b.ap - a.ap") }} as margin
    from {{ resamples_a }} as a
    inner join {{ resamples_b }} as b on a.resample = b.resample and {{ same_row("a", "b", ids) }}
    group by all
)
{% endif %}

select
{% for key in keys %}
    a.{{ key | identifier }},
{% endfor %}
    a.images,
    a.boxes,
    a.classes,
    a.ap as ap_a,
    b.ap as ap_b,
    b.ap - a.ap as difference
{% if resamples_a %}
    , b.ap - a.ap - margins.margin as low
    , b.ap - a.ap + margins.margin as high
    , abs(b.ap - a.ap) > margins.margin as is_significant
{% endif %}
from (select *, row_number() over () as place from {{ estimates_a }}) as a
inner join {{ estimates_b }} as b on {{ same_row("a", "b", ids) }}
{% if resamples_a %}
left join margins on {{ same_row("a", "margins", ids) }}
{% endif %}
order by a.place
