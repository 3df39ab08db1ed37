-- pairs: each detection with each box of its image and class whose bounds it touches, by the overlap of their outlines.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `candidates`, `boxes`
{% from "geometry/box/shape.jinja" import may_intersect %}
{% from "geometry/oriented_box/shape.jinja" import compared %}
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
with {{ entrants() }},

compared as (
{% call compared(pair_columns(), "detections", "boxes", 0, "boxes.is_group") %}
    from entrants as detections
    inner join targets as boxes on detections.pair_key = boxes.pair_key and {{ may_intersect("detections", "boxes", 0) }}
{% endcall +%}
)

{{ close_enough("compared") }}
