-- join_fit: how a table of image attributes fits the run: the ids that they share, some of each, and an image whose
-- size differs.
-- Grain: one row.
-- Reads: `sized_images`, the joined table
select
    count(*) filter (where image_id = source_row) as shared,
    min(image_id, 3) as ours,
    min(source_row, 3) as theirs,
    min(image_id) filter (where image_width != joined.width or image_height != joined.height) as resized
from sized_images
full join (select source_row, width, height from {{ joined }}) as joined on image_id = source_row
