-- pairs: each detection with each box of its image and class that it could match, by box IoU, or IoA against a group.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `candidates`, `boxes`
{% from "geometry/box/shape.jinja" import may_intersect, overlap %}
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
with {{ entrants() }},

centred as (
    select *, x_min + width / 2 as x, y_min + height / 2 as y, 1e-9::double * (abs(x) + abs(y) + width + height) + {{ geometry.edge }} as slack
    from entrants
),

compared as (
    select {{ pair_columns() }}, {{ overlap("detections", "boxes", geometry.edge, "boxes.is_group") }} as overlap
    from centred as detections
    inner join targets as boxes on detections.pair_key = boxes.pair_key
{% if keeps_near_misses or matching.thresholds[0] < 0.5 %}
        and {{ may_intersect("detections", "boxes", geometry.edge) }}
{% else %}
        -- Half of a detection can only lie inside a box if its centre does, and that test rejects far more pairs.
        and x + slack >= boxes.x_min and x - slack <= boxes.x_max and y + slack >= boxes.y_min and y - slack <= boxes.y_max
{% endif %}
    -- Without this, DuckDB would compute the overlap inside the join, and then again.
    offset 0
)

{{ close_enough("compared") }}
