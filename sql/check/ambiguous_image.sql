-- ambiguous_image: the first predicted image id that fits several of the ground truth's.
-- Grain: at most one row.
-- Reads: `image_aliases`
select written from image_aliases where choices > 1 order by written limit 1
