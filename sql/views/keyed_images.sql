-- keyed_images: The images with their keys, and with any table of attributes joined after the run.
-- Grain: one row per `image_key`.
-- Reads: `wide_images`, any joined tables
-- Access: internal
{% set sources = {} %}
{% for table, names in [("images", data.images.attributes)] + joins.items() | list %}
    {% for name in names %}{% set _ = sources.update({name | lower: (table, name)}) %}{% endfor %}
{% endfor %}
select
    images.image_key,
    images.image_id,
{% for name in ("width", "height", "file_name") %}
    coalesce(images.{{ name }}{% for table in joins %}, {{ table }}.{{ name }}{% endfor %}) as {{ name }},
{% endfor %}
    {{ "images.is_evaluated" if is_run else "images.in_truth and images.is_selected" }} as is_evaluated,
    images.object_count,
    images.detection_count
{% for table, name in sources.values() %}
    , {{ table }}.{{ name | identifier }}
{% endfor %}
from wide_images as images
{% for table in joins %}
left join {{ table }} on images.image_id = {{ table }}.source_row
{% endfor %}
