-- result_rows: a stretch of a result table, in the order of its key.
-- Grain: that of the table.
-- Reads: a result table
select * from {{ relation }}
where {{ order[0] }} between {{ first }} and {{ last }}
order by {{ order | join(", ") }}
