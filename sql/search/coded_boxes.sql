-- coded_boxes: the moves of the boxes, each with its code on the axes of boxes.
-- Grain: one row per `box_id`.
-- Reads: `slice_boxes`, `keyed_images`, `keyed_classes`, `object_overlaps`, the moves
{% from "macros/search.jinja" import coded, on_grid %}
{% from "macros/slices.jinja" import in_scope %}
with codes as (
    {{ coded(axes, "box_id", ["boxes.box_id", in_scope("slice_boxes", uses) ~ " where boxes.counted_lanes != 0"]) }}
)

select
    moves.image_key, moves.class_key, moves.boxes, moves.missed, moves.missed_later,
    {{ on_grid("moves.influence") }} as influence, {{ on_grid("moves.own") }} as own, {{ on_grid("moves.weight") }} as weight,
    codes.*
from ({{ moves }}) as moves
inner join codes on moves.box_id = codes.box_id
