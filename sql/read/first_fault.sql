-- first_fault: the first line that cannot be read.
-- Grain: at most one row.
-- Reads: lines with a fault
select file_index, line, fault from {{ rows }} where fault is not null order by file_index, line limit 1
