-- written_angles: how many boxes have an angle and are turned, the largest angle, and whether they were read as degrees.
-- Grain: one row.
-- Reads: `input_objects` or `input_detections`
select
    count(written_angle) as written,
    count(*) filter (where written_angle != 0) as turned,
    coalesce(max(abs(written_angle)), 0) as largest,
    coalesce(bool_or(
        abs(sin(atan2(quadrilateral[4] - quadrilateral[2], quadrilateral[3] - quadrilateral[1]) + radians(written_angle))) < 1e-6
        and abs(written_angle) between 0.01 and 3
    ), false) as has_small_degrees
from input_{{ kind }}
