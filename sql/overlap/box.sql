-- Box IoU, or IoA against a group or a crowd.
{% from "macros/geometry.jinja" import may_intersect, overlap, shared_area with context %}
{% from "macros/pairs.jinja" import open_lanes, pair_columns with context %}
{% set pad = " + 1" if rules.inclusive_pixels else "" %}
with near as (
    select
        {{ pair_columns() }},
        {{ open_lanes() }},
        boxes.is_group,
        detections.width * detections.height as detection_area,
        boxes.width * boxes.height as box_area,
        {{ shared_area("detections", "boxes") }} as shared
{% if explains or rules.thresholds[0] < 0.5 %}
    from entrants as detections
    inner join {{ targets }} as boxes
        on detections.pair_key = boxes.pair_key and {{ may_intersect("detections", "boxes") }}
{% else %}
    -- Half of a detection can only lie inside a box if its centre does, and that test rejects far more pairs.
    from (
        select
            *,
            x_min + width / 2 as x,
            y_min + height / 2 as y,
            1e-9::double * (abs(x) + abs(y) + width + height) as slack
        from entrants
    ) as detections
    inner join {{ targets }} as boxes
        on
            detections.pair_key = boxes.pair_key
            and detections.x + slack >= boxes.x_min and detections.x - slack{{ " - 1" if pad }} <= boxes.x_max
            and detections.y + slack >= boxes.y_min and detections.y - slack{{ " - 1" if pad }} <= boxes.y_max
{% endif %}
)

select
    * exclude (is_group, detection_area, box_area, shared),
    {{ overlap("shared", "detection_area", "box_area", "is_group") }} as overlap
from near
