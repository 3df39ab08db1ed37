-- missing_sizes: the images whose boxes must be converted, but whose size is unknown.
-- Grain: one row.
-- Reads: `input_images`
select
    count(*) as images,
    min(image_id, 3) as examples
from input_images
where
    (width is null or height is null)
    and is_selected
    and (in_truth{{ " or true" if judges_strays }})
    and ({% for kind in kinds %}{{ " or " if not loop.first }}{{ kind[:-1] }}_count > 0{% endfor %})
