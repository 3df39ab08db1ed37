-- with_part: an input table, with the task that each row belongs to.
-- Grain: that of the table.
-- Reads: `scope_images`, an input table
select
    given.{{ data.stored_columns(kind) | join(", given.") }},
    images.part
from input_{{ kind }} as given
inner join scope_images as images on given.image_key = images.image_key
