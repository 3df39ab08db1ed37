-- json_inferred: JSON objects, with the types that all their values allow.
-- Grain: a row for each object.
-- Reads: the files
select *
from read_json({{ paths | literal }}, format = '{{ layout }}', records = true, sample_size = -1, hive_partitioning = false)
