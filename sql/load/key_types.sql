-- key_types: a cast to one of these looks an id up without a join, so a scan keeps its order and all its threads.
-- Grain: none: it makes two types.
-- Reads: `image_keys`, `class_keys`
create type image_code as enum (select image_id from image_keys order by image_key);
create type class_code as enum (select label from class_keys order by class_key)
