-- json_keys: every key that any of the objects has.
-- Grain: one row per `key`.
-- Reads: the files
select distinct unnest(json_keys(json)) as key
from read_json_objects({{ paths | literal }}, format = '{{ layout }}', hive_partitioning = false)
order by key
limit {{ most }}
