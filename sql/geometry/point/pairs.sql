-- pairs: a claim is right if its point was answered yes.
-- Grain: one row per `detection_id`.
-- Reads: `candidates`, `boxes`
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
with {{ entrants() }},

compared as (
    select {{ pair_columns() }}, 1::double as overlap
    from entrants as detections
    inner join (from targets where counted_lanes != 0) as boxes on detections.point_row = boxes.object_row
)

{{ close_enough("compared") }}
