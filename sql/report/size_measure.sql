-- size_measure: the better measure of size that the boxes have.
-- Grain: one row.
-- Reads: `slice_boxes`
select case when count(relative_area) > 0 then 'relative_area' when count(pixel_area) > 0 then 'pixel_area' end as size
from slice_boxes
where counted_lanes != 0
