-- voc_images: whether the files' names, or their lines' first words, are images of the ground truth.
-- Grain: one row.
-- Reads: `image_keys`
{% from "macros/text.jinja" import bare_id %}
with known as (
    select unnest([image_id, {{ bare_id("image_id", "stem") }}, {{ bare_id("file_name", "stem") }}]) as spelling
    from image_keys
)

select
    bool_or(list_contains({{ stems | literal }}, spelling)) as in_names,
    bool_or(list_contains({{ words | literal }}, spelling)) as in_lines
from known
