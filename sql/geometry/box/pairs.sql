-- pairs: each detection with each box of its image and class that it could match, by box IoU, or IoA against a group.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `candidates`, `boxes`
{% from "geometry/box/shape.jinja" import may_intersect, overlap %}
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
with {{ entrants() }},

centred as (select *, x_min + x_max as twice_x, y_min + y_max as twice_y from entrants),

-- A detection that passes is at most twice as long as the box, so the box alone bounds the rounding.
widened as (select *, 1e-9::double * (abs(x_min) + abs(x_max) + abs(y_min) + abs(y_max)) + {{ 2 * geometry.edge }} as slack from targets),

compared as (
    select {{ pair_columns() }}, {{ overlap("detections", "boxes", geometry.edge, "boxes.is_group") }} as overlap
    from centred as detections
    inner join widened as boxes on detections.pair_key = boxes.pair_key
{% if keeps_near_misses or matching.thresholds[0] < 0.5 %}
        and {{ may_intersect("detections", "boxes", geometry.edge) }}
{% else %}
        -- Half of a detection can only lie inside a box if its centre does, and that test rejects far more pairs.
        and twice_x >= 2 * boxes.x_min - slack and twice_x <= 2 * boxes.x_max + slack
        and twice_y >= 2 * boxes.y_min - slack and twice_y <= 2 * boxes.y_max + slack
{% endif %}
    -- Without this, DuckDB would compute the overlap inside the join, and then again.
    offset 0
)

{{ close_enough("compared") }}
