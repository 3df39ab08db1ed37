-- uneven_lists: the first row with a list that is not as long as its list of boxes.
-- Grain: one row, or none.
-- Reads: the result of `packed_boxes`
select
    packed_row,
    box_count,
    uneven
from {{ boxes }}
where uneven is not null
order by packed_row
limit 1
