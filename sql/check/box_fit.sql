-- box_fit: how many of a table's first boxes are inverted or leave their image: in each format, and with the image's
-- width and height swapped. Also how many have an area of 0 but a box that has one, and how many are `ordered`: the
-- third and fourth value are no less than the first and second.
-- Grain: one row per `box_format` and `is_swapped`.
-- Reads: `input_images`, and `input_objects` or `input_detections`
{% from "macros/readings.jinja" import read_as %}
with first_rows as materialized (
    select
{% for name in values %}
        given.{{ name }} as value_{{ loop.index0 }},
{% endfor %}
        area, images.width as across, images.height as down
    from (select * from input_{{ kind }} where {{ schema.ROW_COLUMNS[kind] }} <= {{ most_rows }}) as given
    inner join input_images as images using (image_key)
),

in_each_format as (
{% for name, form in formats.items() %}
    {{ "union all by name" if not loop.first }}
    select '{{ name }}' as box_format, * from ({{ read_as("first_rows", form, placing) }}) as rows_read
{% endfor %}
)

select
    box_format,
    is_swapped,
    count(*) as boxes,
    count(*) filter (where area = 0 and width * height > 0) as no_area,
    count(*) filter (where value_2 >= value_0 and value_3 >= value_1) as ordered,
    count(across + down) as sized,
    count(*) filter (where width < 0 or height < 0 or least(x_min / across, y_min / down) < -0.02 or greatest(x_max / across, y_max / down) > 1.02) as outside
from (
    select *{% if units == "pixels" %} replace (if(is_swapped, down, across) as across, if(is_swapped, across, down) as down){% else %} replace (1 as across, 1 as down){% endif +%}
    from in_each_format
    cross join (select unnest([false, true]) as is_swapped) as ways
) as tried
group by all
