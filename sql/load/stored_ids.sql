-- A stored folder's ids, in the order of their keys.
set variable stored_image_ids = (select coalesce(list(image_id order by image_key), []) from {{ folder.scan("images") }});
set variable stored_labels = (select coalesce(list(label order by class_key), []) from {{ folder.scan("classes") }})
