-- image_aliases: a key for each image id that the scan did not find. `choices` counts the known images that it fits.
-- Grain: one row per `written`.
-- Reads: `staged_detections`, `image_keys`
{% from "macros/text.jinja" import bare_id, clean_id %}
with strays as (
    select
        written_image as written,
        {{ clean_id("written_image") }} as image_id
    from (select distinct written_image from staged_detections where written_image is not null) as given
),

{% if rule %}
spellings as (
    select distinct
        image_key,
        unnest([{{ bare_id("image_id", rule) ~ ", " if rule != "file" }}{{ bare_id("file_name", rule) }}]) as spelling
    from image_keys
),
{% endif %}

found as (
    select
        strays.written,
        strays.image_id,
        min(known.image_key) as image_key,
        count(known.image_key) as choices
    from strays
{% if rule %}
    left join spellings as known on {{ bare_id("strays.image_id", rule) }} = known.spelling
{% else %}
    left join image_keys as known on strays.image_id = known.image_id
{% endif %}
    group by all
)

select
    written,
    image_id,
    choices,
    found.image_key is null as is_new,
    coalesce(
        found.image_key,
        (select count(*) from image_keys) + dense_rank() over (partition by choices order by image_id) - 1
    )::integer as image_key
from found
