-- measured: the first detection whose shape gives no bounds, and whether any has a box of its own.
-- Grain: one row.
-- Reads: `measured_detections`
select
    min(file_row) filter (where fault is not null) as file_row,
    arg_min(fault, file_row) as fault,
    bool_or(has_own_box) as has_own_box
from measured_detections
