-- file_classes: the keys that `lineage` needs, for expanding one file on its own.
-- Grain: none: it makes a table and a type.
-- Reads: `hierarchy`, `class_keys`
create table class_keys as
select (row_number() over (order by label) - 1)::integer as class_key, label, null as exclusion
from (select distinct label from hierarchy) as labels;
create type class_code as enum (select label from class_keys order by class_key)
