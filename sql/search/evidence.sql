-- evidence: whether one slice is weak, with clusters as the units, and outside the slices that are `explained` already.
-- Each slice is given as its conditions.
-- Grain: one row.
-- Reads: the coded images, classes and rows, and any means of the classes
{% from "macros/search.jinja" import fall, meets, on_grid, shortfall, with_read_codes %}
{% from "macros/statistics.jinja" import normal_tail %}
{% from "macros/sums.jinja" import fine_sum %}
{% set compared = [slice] + wider %}
with by_cluster as materialized (
    select
{% for conditions in compared %}
        sum(if({{ meets(conditions) }}, {{ value }}{{ " - " ~ on_grid("usual * weight") if means }}, 0)) as effect_{{ loop.index0 }},
        sum(if({{ meets(conditions) }}, weight, 0)) as weight_{{ loop.index0 }},
{% endfor %}
        {{ "max(widening)" if has_clusters else 1 }} as widening
    from {{ with_read_codes(rows, images, classes, (compared + explained) | sum(start=[]), has_clusters) }}
{% if means %}
    inner join ({{ means }}) as means using (class_key)
{% endif %}
    where true{% for conditions in explained %} and not {{ meets(conditions) }}{% endfor +%}
    group by {{ "cluster" if has_clusters else "image_key" }}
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
