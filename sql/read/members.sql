-- members: the fields of a column of objects, to learn their names and types.
-- Grain: that of the table.
-- Reads: a Parquet file or an Arrow table
select unnest({{ column | identifier }}{{ "[1]" if is_list }})
from {{ relation }}
