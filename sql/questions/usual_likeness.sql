-- usual_likeness: whether neighbours are alike throughout an order, in standard errors. One weak camera whose images
-- follow each other makes them seem so at its two ends alone, so of 12 parts the 2 most alike are left out.
-- Grain: one row.
-- Reads: `stored_boxes`, `stored_images`
{% from "macros/image_orders.jinja" import ORDERS %}
{% from "macros/sums.jinja" import fine_sum %}
with {% include "questions/image_signals.jinja" +%},

placed as materialized (
    select signal, row_number() over in_order as place, ntile(12) over in_order as part
    from signals
    window in_order as (order by {{ ORDERS[image_order] }})
),

parts as (
    select {{ fine_sum("product") }} as products, {{ fine_sum("product * product") }} as squares
    from (
        select part, (signal - usual) * lag(signal - usual) over (partition by part order by place) as product
        from placed
        inner join (select part, {{ fine_sum("signal") }} / count(*) as usual from placed group by part) as means using (part)
    ) as beside
    group by part
    order by products, squares
    limit 10
)

select coalesce({{ fine_sum("products") }} / nullif(sqrt({{ fine_sum("squares") }}), 0), 0) as z from parts
