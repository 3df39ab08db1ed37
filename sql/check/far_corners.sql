-- far_corners: of the ground truth's first distinct boxes, how many have a size only narrowly above their position, and
-- how many have one below the position of an unrelated box.
-- Grain: one row.
-- Reads: `input_objects`
with boxes as (
    select distinct {{ values[0] }} as x, {{ values[1] }} as y, {{ values[2] }} as across, {{ values[3] }} as down
    from input_objects
    where object_row <= {{ most_rows }}
),

paired as (
    select *, lag(x) over shuffled as other_x, lag(y) over shuffled as other_y
    from boxes
    window shuffled as (order by hash(x, y, across, down))
)

select
    count(*) as boxes,
    count(*) filter (where across < 1.5 * x or down < 1.5 * y) as narrowly,
    count(*) filter (where across < other_x or down < other_y) as by_chance
from paired
