-- written_angles: how many of a table's boxes are turned, their largest angle, and whether the angles were read as degrees.
-- Grain: one row.
-- Reads: `input_objects` or `input_detections`
select
    count(*) as turned,
    coalesce(max(abs(written_angle)), 0) as largest,
    coalesce(bool_or(
        abs(sin(atan2(quadrilateral[4] - quadrilateral[2], quadrilateral[3] - quadrilateral[1]) + radians(written_angle))) < 1e-6
        and abs(written_angle) between 0.01 and 3
    ), false) as has_small_degrees
from input_{{ kind }}
where written_angle != 0
