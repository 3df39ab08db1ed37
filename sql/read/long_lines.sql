-- long_lines: whether the lines with more than a box can be boxes with keypoints.
-- Grain: one row.
-- Reads: numbered lines
with points as (
    select
        numbers,
        list_avg(list_filter(list_slice(numbers, 5, -1, 2), lambda x: x != 0)) as x,
        list_avg(list_filter(list_slice(numbers, 6, -1, 2), lambda y: y != 0)) as y
    from {{ lines }}
    where len(numbers) > 5
)

select
    bool_and(len(numbers) % 3 = 1 and list_has_all([0, 1, 2], list_slice(numbers, 7, -1, 3))) as has_visibility,
    avg((
        greatest(abs(numbers[1] - 0.5) + numbers[3] / 2, abs(numbers[2] - 0.5) + numbers[4] / 2) <= 0.52
        and coalesce(abs(x - numbers[1]) <= numbers[3] / 2 and abs(y - numbers[2]) <= numbers[4] / 2, true)
    )::integer) as share_in_box
from points
