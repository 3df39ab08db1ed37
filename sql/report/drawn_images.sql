-- drawn_images: the size of some images, the names that their files may have, and whether another image shares the last
-- part of its name.
-- Grain: one row per `image_id`.
-- Reads: `keyed_images`
{% set names = ["file_name"] + addresses | map("identifier") | list + ["image_id"] %}
select image_id, width, height, [{{ names | join("::varchar, ") }}] as names, has_namesake
from (
    select *, count(*) over (partition by parse_filename(coalesce(file_name, image_id), 'both_slash')) > 1 as has_namesake from keyed_images
) as images
where image_id in (select unnest({{ image_ids | literal }}::varchar[]))
