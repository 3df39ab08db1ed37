-- The images whose boxes must be converted, but whose size is unknown.
select
    count(*) as images,
    min(image_id, 3) as examples
from input_images
where
    (width is null or height is null)
    and is_selected
    and (in_truth{{ " or true" if rules.judges == "all" and not data.lists_images }})
    and ({% for kind in kinds %}{{ " or " if not loop.first }}{{ kind[:-1] }}_count > 0{% endfor %})
