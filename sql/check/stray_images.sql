-- stray_images: the predicted images that the ground truth lacks, and how many detections each --image-ids rule would
-- place.
-- Grain: one row.
-- Reads: `input_images`
{% from "macros/text.jinja" import bare_id %}
with strays as (
    select image_id, detection_count from input_images where detection_count > 0 and not in_truth
),

-- Empty unless there are strays, so that good input pays nothing.
known as (
    select image_id, file_name from input_images where in_truth and exists (from strays)
)

select
    (select min(image_id, 3) from input_images where regexp_full_match(image_id, '[0-9]([.,][0-9]+)?[eE]\+[0-9]+')) as mangled,
    (select min(image_id, 3) from known) as known,
{% for rule in ("stem", "number") %}
    sum(detection_count) filter (
        where {{ bare_id("image_id", rule) }} in (
            select unnest([{{ bare_id("image_id", rule) }}, {{ bare_id("file_name", rule) }}]) from known
        )
    )::bigint as {{ rule }},
{% endfor %}
    (select count(*) from known) as known_images,
    count(*) as images,
    sum(detection_count)::bigint as detections,
    min(image_id, 3) as examples
from strays
