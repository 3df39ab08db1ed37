-- joined_images: a table of image attributes given after the run was made.
-- Grain: one row per `source_row`.
-- Reads: `image_table`, the views of its own columns
select
    sizes.*{% for view in own %}, {{ view }}.* exclude (source_row){% endfor +%}
from (select distinct image_id as source_row, if(width > 0, width, null) as width, if(height > 0, height, null) as height, file_name from image_table) as sizes
{% for view in own %}
left join {{ view }} on sizes.source_row = {{ view }}.source_row
{% endfor %}
