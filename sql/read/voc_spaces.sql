-- voc_spaces: whether any image id of the ground truth has a space in it.
-- Grain: one row.
-- Reads: `image_keys`
select bool_or(contains(image_id, ' ')) as has_spaces
from image_keys
