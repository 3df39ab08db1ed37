-- keyed_images: The images with their keys, and with any table of attributes joined after the run.
-- Internal.
{% set replaced = joined | map("lower") | list %}
select
    images.image_key,
    images.image_id,
{% for name in ("width", "height", "file_name") %}
    {{ "coalesce(images.%s, joined.%s)" % (name, name) if has_joined else "images." ~ name }} as {{ name }},
{% endfor %}
    {{ "images.is_evaluated" if is_run else "images.in_truth and images.is_selected" }} as is_evaluated,
    images.object_count,
    images.detection_count
{% for name in data.images.attributes if name | lower not in replaced %}
    , images.{{ name | identifier }}
{% endfor %}
{% for name in joined %}
    , joined.{{ name | identifier }}
{% endfor %}
from wide_images as images
{% if has_joined %}
left join joined_images as joined on images.image_id = joined.source_row
{% endif %}
