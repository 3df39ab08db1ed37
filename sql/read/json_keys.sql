-- json_keys: every key that any of the objects has, or that its `attributes` have.
-- Grain: one row per `key`.
-- Reads: the files
select distinct unnest(json_keys(json{{ ", '/attributes'" if is_nested }})) as key
from read_json_objects({{ paths | literal }}, format = '{{ layout }}', hive_partitioning = false)
order by key
limit {{ most }}
