-- neighbour_blocks: clusters of neighbouring images. Each stretch of `length` images is cut once, where the results
-- jump most, which is likely to be where a clip ends. `widening` is for what neighbouring clusters still share.
-- Grain: one row per `image_key`.
-- Reads: `stored_boxes`, `stored_images`
{% from "macros/image_orders.jinja" import ORDERS %}
{% from "macros/sums.jinja" import fine_sum %}
with {% include "questions/image_signals.jinja" +%},

jumps as (
    select image_key, signal, row_number() over in_order as place, abs(signal - lag(signal) over in_order) as jump
    from signals
    window in_order as (order by {{ ORDERS[image_order] }})
),

blocks as materialized (
    select image_key, signal, count(*) filter (where is_cut) over (order by place) as cluster
    from (
        select *, jump > 0 and row_number() over (partition by (place - 2) // {{ length }} order by jump desc, place) = 1 as is_cut
        from jumps
    ) as marked
),

totals as (
    select total, lag(total) over (order by cluster) as earlier
    from (select cluster, {{ fine_sum("signal") }} / {{ length }} as total from blocks group by cluster) as summed
)

select
    image_key,
    cluster,
    (select 1 + 2 * greatest({{ fine_sum("total * earlier") }} / nullif({{ fine_sum("total * total") }}, 0), 0) from totals) as widening
from blocks
