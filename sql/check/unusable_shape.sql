-- unusable_shape: the first detection whose shape gives no bounds.
-- Grain: at most one row.
-- Reads: `measured_detections`
select file_row, fault from measured_detections where fault is not null order by file_row limit 1
