-- The keys that `lineage` needs, for expanding one file on its own.
create table class_keys as
select (row_number() over (order by label) - 1)::integer as class_key, label, null as exclusion
from (select distinct label from hierarchy) as labels;
create type class_code as enum (select label from class_keys order by class_key);
create view scope_classes as from class_keys
