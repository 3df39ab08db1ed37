-- pairs: each predicted segment with each object of its class that it touches. Of several crowds of a class in an image,
-- the reference sees only the last.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `candidates`, `boxes`
{% from "geometry/segment/shape.jinja" import compared %}
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
with {{ entrants() }},

compared as (
{% call compared(pair_columns(), "detections", "boxes", 0, "boxes.is_group") %}
    from entrants as detections
    inner join (
        select * from targets where not is_group or box_id in (select max(box_id) from targets where is_group group by pair_key)
    ) as boxes on detections.pair_key = boxes.pair_key
{% endcall +%}
)

{{ close_enough("compared") }}
