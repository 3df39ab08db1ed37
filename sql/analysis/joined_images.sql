-- joined_images: a table of image attributes given after the run was made.
-- Grain: one row per image id.
select
    sizes.*{% for view in own %}, {{ view }}.* exclude (source_row){% endfor +%}
from (select distinct image_id as source_row, width, height, file_name from image_table) as sizes
{% for view in own %}
left join {{ view }} on sizes.source_row = {{ view }}.source_row
{% endfor %}
