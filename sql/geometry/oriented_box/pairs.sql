-- pairs: each detection with each box of its image and class whose bounds it touches, by the overlap of their outlines.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `candidates`, `boxes`
{% from "geometry/box/shape.jinja" import may_intersect, shared_length %}
{% from "geometry/oriented_box/shape.jinja" import area, compared %}
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
with {{ entrants() }},

compared as (
{% call compared(pair_columns(), "detections", "boxes", 0, "boxes.is_group") %}
    from (select *, {{ area("entrants") }} as outline_area from entrants) as detections
    inner join (select *, {{ area("targets") }} as outline_area from targets) as boxes
        on detections.pair_key = boxes.pair_key and {{ may_intersect("detections", "boxes", 0) }}
    {% if not keeps_near_misses %}
        {% set least = (matching.least_overlaps[0] * 0.999999) | literal %}
        -- Two outlines share no more than their bounds do.
        and {{ shared_length("detections", "boxes", "x_min", "x_max", 0) }} * {{ shared_length("detections", "boxes", "y_min", "y_max", 0) }}
        >= if(boxes.is_group, {{ least }} * detections.outline_area, {{ least }} / (1 + {{ least }}) * (detections.outline_area + boxes.outline_area))
    {% endif %}
{% endcall +%}
)

{{ close_enough("compared") }}
