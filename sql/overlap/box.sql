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
    from (select *, x_min + width / 2 as x, y_min + height / 2 as y from entrants) as detections
    inner join (
        select
            *,
            1e-9::double * (abs(x_min) + abs(x_max) + abs(y_min) + abs(y_max)) as slack,
            x_min - slack as x_from,
            x_max{{ pad }} + slack as x_to,
            y_min - slack as y_from,
            y_max{{ pad }} + slack as y_to
        from {{ targets }}
    ) as boxes
        on
            detections.pair_key = boxes.pair_key
            and detections.x >= boxes.x_from and detections.x <= boxes.x_to
            and detections.y >= boxes.y_from and detections.y <= boxes.y_to
{% endif %}
)

select
    * exclude (is_group, detection_area, box_area, shared),
    {{ overlap("shared", "detection_area", "box_area", "is_group") }} as overlap
from near
