-- evidence: whether one slice is weak, with clusters as the units, and outside the slices that are `explained` already.
-- Each slice is given as the bits of its conditions.
-- Grain: one row.
-- Reads: the marked rows
{% from "macros/search.jinja" import fall, on_grid, shortfall %}
{% from "macros/statistics.jinja" import normal_tail %}
{% from "macros/sums.jinja" import fine_sum %}
{% macro meets(bits) %}marks & {{ bits }} = {{ bits }}{% endmacro %}
{% set compared = [slice] + wider %}
with unexplained as not materialized (
    select * from ({{ rows }}) as marked where true{% for bits in explained %} and not ({{ meets(bits) }}){% endfor +%}
),

by_cluster as materialized (
    select
{% for bits in compared %}
        coalesce(sum({{ value }}{{ " - " ~ on_grid("usual * weight") if centres_again }}) filter (where {{ meets(bits) }}), 0) as effect_{{ loop.index0 }},
        coalesce(sum(weight) filter (where {{ meets(bits) }}), 0) as weight_{{ loop.index0 }},
{% endfor %}
        max(widening) as widening
    from unexplained
{% if centres_again %}
    -- Beside a weak slice, the rest of its class looks strong.
    inner join (
        select class_key, coalesce(sum({{ value }}) / nullif(sum(weight), 0), 0) as usual from unexplained group by class_key
    ) as classes using (class_key)
{% endif %}
    group by cluster
),

{% for _ in compared %}
    {% set effect, weight = "effect_%d" % loop.index0, "weight_%d" % loop.index0 %}
sums_{{ loop.index0 }} as (
    select
        sum({{ effect }}) as effect, sum({{ weight }}) as weight, max(widening) as widening,
        count(*) filter (where {{ weight }} > 0 or ({{ is_by_image | literal }} and {{ effect }} != 0)) as clusters,
        {{ fine_sum("pow(%s, 2)" % effect) }} as squares, {{ fine_sum(effect ~ " * " ~ weight) }} as products, {{ fine_sum("pow(%s, 2)" % weight) }} as weight_squares
    from by_cluster
),

{% endfor %}
tested as (
    select
        sums_0.clusters,
        least({{ fall("sums_0") ~ ", " if is_change }}{% for _ in wider %}{{ shortfall("sums_0", "sums_%d" % loop.index) }}{{ ", " if not loop.last }}{% endfor %}) / sqrt(sums_0.widening) as z
    from sums_0{% for _ in wider %} cross join sums_{{ loop.index }}{% endfor +%}
)

select if(z > 0 and clusters >= {{ fewest }}, least({{ normal_tail("greatest(z, 0)") }} * {{ tests }}, 1), 1) as p_value
from tested
