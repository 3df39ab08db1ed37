-- coded_rows: the boxes and false positives, each with its code on the axes of boxes that it has. With a later run, the
-- influence is that run's less this one's, and a box also takes its part of the change of its class's figure.
-- Grain: a row for each box, and one or more for each false positive.
-- Reads: `slice_boxes`, `keyed_images`, `keyed_classes`, `object_overlaps`, each run's moves
{% from "macros/scoring.jinja" import exact_sum %}
{% from "macros/search.jinja" import coded, on_grid %}
{% from "macros/slices.jinja" import in_scope %}
with moves as materialized (
{% if later %}
    select * exclude (influence, own), -(influence + coalesce(credit, 0)) as influence, -(own + credit) as own from ({{ moves }}) as earlier
    union all by name
    select
        * exclude (image_key, influence, own, box_id, boxes, weight, missed), coalesce(image_key, -1) as image_key,
        influence + coalesce(credit, 0) as influence, own + credit as own, missed as missed_later
    from ({{ later }}) as later
{% else %}
    select *, 0 as missed_later from ({{ moves }}) as moves
{% endif %}
),

coded_boxes as (
    {{ coded(axes, "box_id", ["boxes.box_id", in_scope("slice_boxes", uses) ~ " where boxes.counted_lanes != 0"]) }}
)

select
    summed.image_key, summed.class_key, summed.boxes, summed.missed, summed.missed_later,
    {{ on_grid("summed.influence") }} as influence, {{ on_grid("summed.own") }} as own, {{ on_grid("summed.weight") }} as weight,
    coded_boxes.*
from (
{% if later %}
    -- Runs number their boxes differently, so a box is known by its image, class and object.
    select
        image_key, class_key, min(box_id) as box_id, sum(boxes)::integer as boxes, sum(missed)::integer as missed, sum(missed_later)::integer as missed_later,
        {{ exact_sum("influence", 56) }} as influence, {{ exact_sum("own", 56) }} as own, {{ exact_sum("weight") }} as weight
    from moves
    where own is not null
    group by image_key, class_key, object_row
{% else %}
    select * from moves where own is not null
{% endif %}
) as summed
inner join coded_boxes on summed.box_id = coded_boxes.box_id
union all by name
{{ coded(axes | selectattr("column.family", "eq", "geometry") | list, "image_key, class_key, 0 as boxes, 0::double as weight, %s as influence" % on_grid("moved"), ["boxes.image_key, boxes.class_key, boxes.influence as moved", "moves as boxes where boxes.own is null"]) }}
