-- scan: Parquet files as one table, with the row number that an in-memory table has.
-- Grain: that of the files.
-- Reads: the files
select
{% if row_number %}
    (file_row_number + {{ first_row }})::integer as {{ row_number }},
    *
from read_parquet({{ paths | literal }}, hive_partitioning = false, file_row_number = true)
{% else %}
    *
from read_parquet({{ paths | literal }}, hive_partitioning = false)
{% endif %}
