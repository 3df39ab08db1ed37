-- coded_boxes: the boxes, each with its code on the axes of boxes. With a later run, the influence is that run's less this
-- one's, and a box also takes its part of the change of its class's figure.
-- Grain: a row for each box.
-- Reads: `slice_boxes`, `keyed_images`, `keyed_classes`, `object_overlaps`, each run's moves
{% from "macros/scoring.jinja" import exact_sum %}
{% from "macros/search.jinja" import coded, on_grid %}
{% from "macros/slices.jinja" import in_scope %}
with summed as (
{% if later %}
    -- Runs number their boxes differently, so a box is known by its image, class and object.
    select
        image_key, class_key, min(box_id) as box_id, count(box_id)::integer as boxes, sum(missed)::integer as missed, sum(missed_later)::integer as missed_later,
        {{ exact_sum("sign * (influence + credit)", 56) }} as influence, {{ exact_sum("sign * (own + credit)", 56) }} as own, {{ exact_sum("weight") }} as weight
    from (
        select *, -1 as sign from ({{ moves }}) as earlier
        union all by name
        select * exclude (box_id, weight, missed), missed as missed_later, 1 as sign from ({{ later }}) as later
    ) as both_runs
    group by image_key, class_key, object_row
{% else %}
    select *, 1 as boxes, 0 as missed_later from ({{ moves }}) as moves
{% endif %}
),

codes as (
    {{ coded(axes, "box_id", ["boxes.box_id", in_scope("slice_boxes", uses) ~ " where boxes.counted_lanes != 0"]) }}
)

select
    summed.image_key, summed.class_key, summed.boxes, summed.missed, summed.missed_later,
    {{ on_grid("summed.influence") }} as influence, {{ on_grid("summed.own") }} as own, {{ on_grid("summed.weight") }} as weight,
    codes.*
from summed
inner join codes on summed.box_id = codes.box_id
