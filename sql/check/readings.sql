-- readings: how well each way of reading the inputs fits a sample: the boxes found, their share averaged over classes,
-- their median overlap, and the boxes found by chance, when each image gets the detections of another.
-- Grain: one row per `box_format`, `units`, `frame`, `image_rule`, `truth_box_format` and `class_map` that finds any.
-- Reads: `input_images`, `input_objects`, `input_detections`, `input_classes`, the class maps to try
{% from "geometry/box/shape.jinja" import may_intersect, overlap %}
{% from "macros/readings.jinja" import read_as, scale %}
{% set placing = sample.placing %}
with {% include "check/sample.jinja" +%},

truths as materialized (
{% for name, form in truth_formats.items() %}
    {{ "union all by name" if not loop.first }}
    select '{{ name }}' as truth_box_format, * from ({{ read_as("objects", form, placing) }}) as rows_read
{% endfor %}
),

in_each_format as materialized (
{% for name, form in formats.items() %}
    {% set outer = loop %}
    {% for units in tried_units %}
    {{ "union all by name" if not (outer.first and loop.first) }}
    select '{{ name }}' as box_format, '{{ units }}' as units, '' as frame, * from (
        {{ read_as("best", form, placing, (scale(units, sample.truth_units, "image_width"), scale(units, sample.truth_units, "image_height"))) }}
    ) as rows_read
    where x_min + y_min is not null{{ " and image_rule = ''" if (name, units) != (sample.box_format, sample.units) }}
    {% endfor %}
{% endfor %}
),

as_given as (
    from in_each_format where box_format = '{{ sample.box_format }}' and units = '{{ sample.units }}' and image_rule = ''
),

-- A network sees a square: the image stretched to it, or shrunk to fit and padded, all round or at the end.
frames as (
    select
        as_given.*,
        fitting || ' ' || side as frame_name,
        if(fitting = 'stretched', image_width, greatest(image_width, image_height)) / side as x_scale,
        if(fitting = 'stretched', image_height, greatest(image_width, image_height)) / side as y_scale,
        if(fitting = 'centred', (side * x_scale - image_width) / 2, 0) / {{ "1" if sample.truth_units == "pixels" else "image_width" }} as x_padding,
        if(fitting = 'centred', (side * y_scale - image_height) / 2, 0) / {{ "1" if sample.truth_units == "pixels" else "image_height" }} as y_padding
    from as_given
    cross join (select unnest({{ sides | literal }}::integer[]) as side) as sides
    cross join (select unnest(['stretched', 'centred', 'padded']) as fitting) as fittings
    where image_width + image_height is not null
),

readings as (
    select *, unnest([image_key, nullif(other_image, image_key)]) as tried_image
    from (
        select * from in_each_format
        union all by name
        select * exclude (frame_name, x_scale, y_scale, x_padding, y_padding) replace (
{% for axis, length in (("x", "width"), ("y", "height")) %}
            {{ axis }}_min * {{ axis }}_scale - {{ axis }}_padding as {{ axis }}_min,
            {{ axis }}_max * {{ axis }}_scale - {{ axis }}_padding as {{ axis }}_max,
            {{ length }} * {{ axis }}_scale as {{ length }},
{% endfor %}
            frame_name as frame
        )
        from frames
    ) as every_reading
),

-- One mistake at a time, except that the predictions' format, units and classes go together.
located as materialized (
    select readings.* exclude (label), readings.label as predicted, truth_box_format, truths.label, object_row,
        {{ overlap("readings", "truths", placing.edge) }} as overlap
    from readings
    inner join truths on tried_image = truths.image_key and {{ may_intersect("readings", "truths", placing.edge) }}
    where
        (truth_box_format = '{{ sample.truth_box_format }}' or (box_format, units, frame, image_rule) = ('{{ sample.box_format }}', '{{ sample.units }}', '', ''))
        and overlap >= 0.5
),

found as (
    select box_format, units, frame, image_rule, truth_box_format, class_map, label, object_row, tried_image = image_key as is_own, max(overlap) as overlap
    from located
    inner join ({{ maps }}) as maps on predicted = maps.old and label = maps.new
    group by all
)

select
    box_format, units, frame, image_rule, truth_box_format, class_map,
    count_if(is_own)::bigint as found,
    count_if(not is_own)::bigint as by_chance,
    round(median(overlap) filter (where is_own), 6) as overlap,
    round(sum(is_own::integer / sizes.boxes) / (select count(distinct label) from objects), 6) as share,
    (select count(*) from objects) as boxes,
    (select count(*) from sampled) as images
from found
inner join (select label, count(*) as boxes from objects group by label) as sizes using (label)
group by box_format, units, frame, image_rule, truth_box_format, class_map
