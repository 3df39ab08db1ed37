-- pairs: an image label is simply right if it is present.
-- Grain: one row per `detection_id`.
-- Reads: `candidates`, `boxes`
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
with {{ entrants() }},

compared as (
    select {{ pair_columns() }}, 1::double as overlap
    from entrants as detections
    inner join targets as boxes on detections.pair_key = boxes.pair_key
)

{{ close_enough("compared") }}
