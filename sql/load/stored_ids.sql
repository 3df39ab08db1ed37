-- stored_ids: a stored folder's ids, in the order of their keys.
-- Grain: none: it sets two variables.
-- Reads: a stored folder's images and classes
set variable stored_image_ids = (select coalesce(list(image_id order by image_key), []) from {{ stored.images }});
set variable stored_labels = (select coalesce(list(label order by class_key), []) from {{ stored.classes }})
