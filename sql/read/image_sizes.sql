-- image_sizes: each image of a table, with the size that its rows agree on. There are no rows if the two columns are
-- no image sizes. Bare names must show it: no image's rows disagree, and most boxes start inside and have another size.
-- Grain: one row per `image_id`.
-- Reads: a table's boxes, with the two columns as text
{% from "macros/cells.jinja" import number %}
{% from "macros/text.jinja" import clean_id %}
{% set x, y, u, v = box %}
with measures as (
    select
        {{ clean_id("image_id") }} as image_id,
        {{ box | join(", ") }},
{% for side in ("across", "down") %}
        nullif({{ number(side) }}, 'nan'::double) as {{ side }}{{ "," if not loop.last }}
{% endfor %}
    from ({{ rows }}) as given
),

images as materialized (
    select
        image_id,
        min(across) as width,
        min(down) as height,
        min(across) = max(across) and min(down) = max(down) as agree,
        count({{ x }} + across) as boxes,
        count(*) filter (
            where greatest({{ x }}, {{ y }}) < greatest(across, down)
            and greatest(abs({{ u }} - across), abs({{ v }} - down)) > 1
            and greatest(abs({{ u }} - {{ x }} - across), abs({{ v }} - {{ y }} - down)) > 1.01
        ) as inner_boxes
    from measures
    where image_id is not null
    group by image_id
)

select
    image_id,
    if(agree, width, null) as width,
    if(agree, height, null) as height
from images
where (
    select
        bool_or(agree and least(width, height) > 2)
{% if is_bare %}
        and bool_and(agree) and sum(inner_boxes) * 2 > sum(boxes)
{% endif %}
    from images
)
order by image_id
