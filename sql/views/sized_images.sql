-- sized_images: The stored images, with sizes from any table that was joined after the run.
-- Grain: one row per `image_key`.
-- Reads: `stored_images`, any joined tables
-- Access: internal
select
    images.* exclude (width, height),
{% for name in ("width", "height") %}
    coalesce(images.{{ name }}{% for table in joins %}, {{ table }}.{{ name }}{% endfor %}) as image_{{ name }}{{ "," if not loop.last }}
{% endfor %}
from stored_images as images
{% for table in joins %}
left join {{ table }} on images.image_id = {{ table }}.source_row
{% endfor %}
