-- enclosing: for each of two pairs of columns, whether most rows show it as the image's size: the same throughout the
-- image, beyond the box's anchor, and larger than the other pair.
-- Grain: one row.
-- Reads: a table's first rows, as text
{% from "macros/cells.jinja" import number %}
with measures as (
    select
{% for name, pair in {"anchor": anchor, "first": first, "second": second}.items() %}
        {{ number("c" ~ pair[0]) }} as {{ name }}_x,
        {{ number("c" ~ pair[1]) }} as {{ name }}_y,
{% endfor %}
        c{{ image }} as image_id
    from ({{ cells }}) as cells
),

judged as (
    select
{% for outer, inner in (("first", "second"), ("second", "first")) %}
        count(distinct ({{ outer }}_x, {{ outer }}_y)) over (partition by image_id) = 1
        and {{ outer }}_x >= greatest(anchor_x, {{ inner }}_x) and {{ outer }}_y >= greatest(anchor_y, {{ inner }}_y)
        and {{ outer }}_x + {{ outer }}_y > {{ inner }}_x + {{ inner }}_y as {{ outer }}_encloses,
{% endfor %}
        first_x != second_x or first_y != second_y as differ
    from measures
    where isfinite(anchor_x + first_x + second_x)
)

select
    count(*) filter (where first_encloses) * 2 > count(*) as first_encloses,
    count(*) filter (where second_encloses) * 2 > count(*) as second_encloses,
    coalesce(bool_or(differ), false) as differ
from judged
