-- find_image: the image with this id or file name or, without one, the three with the nearest ids.
-- Grain: one row per `image_key`.
-- Reads: `stored_images`
with exact as materialized (
    select image_key, image_id, first_detection, last_detection, true as is_exact, (image_id = {{ wanted | literal }})::double as likeness
    from stored_images
    where {{ wanted | literal }} in (image_id, file_name)
)

select * from exact
union all
select image_key, image_id, null, null, false, jaro_winkler_similarity(image_id, {{ wanted | literal }})
from stored_images
where not exists (from exact)
order by likeness desc, image_id
limit 3
