-- Interpolation: each step takes the highest precision at its recall or beyond. `share` is its width.
-- Grain: that of `steps`.
-- One running maximum serves every line: with the line in the high bits, each starts above all that came before.
{% from "macros/order.jinja" import follows, out_of_order, with_row_above %}
{% set order = ["line", "-reach"] %}
with backwards as (
    select * from steps order by line, reach desc
),

walked as (
    select
        line,
        reach,
        found,
        {{ with_row_above(order) }},
{% if rules.interpolation == "sampled" or ranking.resolution or ranking.is_weighted %}
        reach - if(lead(line) over () = line, lead(reach) over (), 0) as share,
{% else %}
        1 as share,
{% endif %}
{% if rules.interpolation == "none" %}
        precision as best_precision
{% else %}
        (
            (max((line::uhugeint << 64) | (precision * {{ 2 ** 62 }}::double)::ubigint::uhugeint) over (rows unbounded preceding)) -- noqa: PRS
            & {{ 2 ** 63 - 1 }}::uhugeint
        )::bigint / {{ 2 ** 62 }}::double as best_precision
{% endif %}
    from backwards
)

select line, reach, found, share, best_precision
from walked
where if({{ follows(order) }}, true, {{ out_of_order() }})
