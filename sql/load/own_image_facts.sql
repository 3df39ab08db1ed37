-- own_image_facts: how the images that a file of predictions lists fit the ground truth's.
-- Grain: one row.
-- Reads: the paired images, `image_keys`
select
    count(*) filter (where is_matched) as matched,
    count(*) filter (where old != new) as changed,
    min(file_name) filter (where not is_clear) as unclear,
    min(file_name) as own_name,
    (select min(image_keys.file_name) from image_keys) as truth_name
from {{ pairs }}
