-- json_entries: how many entries some JSON arrays have.
-- Grain: one row.
-- Reads: the files
select count(*) as entries from read_json_objects({{ paths | literal }}, format = 'array', hive_partitioning = false)
