-- Every key that any of the objects has.
select distinct unnest(json_keys(json)) as key
from read_json_objects({{ table.paths | literal }}, format = '{{ table.layout }}', hive_partitioning = false)
order by key
limit {{ most }}
