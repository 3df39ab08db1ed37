-- neighbours: how alike the results of two images are that lie `distance` apart in an order. `z` is the sum of the
-- products in its own standard errors, which a few large values cannot raise.
-- Grain: one row per `image_order` and `distance`.
-- Reads: `stored_boxes`, `stored_images`
{% from "macros/image_orders.jinja" import ORDERS %}
{% from "macros/sums.jinja" import fine_sum %}
with {% include "questions/image_signals.jinja" +%},

products as (
{% for name, order in ORDERS.items() if image_order in (name, none) %}
    {{ "union all" if not loop.first }}
    select {{ name | literal }} as image_order, signal, unnest({{ distances | literal }}) as distance, unnest(earlier) * signal as product
    from (
        select signal, [{% for distance in distances %}lag(signal, {{ distance }}) over in_order{{ ", " if not loop.last }}{% endfor %}] as earlier
        from signals
        window in_order as (order by {{ order }})
    ) as beside
{% endfor %}
)

select
    image_order,
    distance,
    coalesce({{ fine_sum("product") }} / nullif({{ fine_sum("signal * signal") }}, 0), 0) as correlation,
    coalesce({{ fine_sum("product") }} / nullif(sqrt({{ fine_sum("product * product") }}), 0), 0) as z
from products
group by image_order, distance
order by image_order, distance
