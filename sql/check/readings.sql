-- readings: how well each way of reading the predictions fits a sample: the boxes found, and their share averaged over
-- classes.
-- Grain: one row per `box_format`, `units` and `class_map`.
-- Reads: `input_images`, `input_objects`, `input_classes`, `input_detections`, the class maps to try
{% from "geometry/box/shape.jinja" import bounds, may_intersect, overlap %}
with sampled as materialized (
    select * from input_images
    where object_count > 0 and detection_count > 0
    order by md5(image_id)
    limit {{ most_images }}
),

truth as materialized (
    select
        objects.object_row,
        objects.image_key,
        classes.label,
        {{ bounds(truth_placing) }}
    from input_objects as objects
    semi join sampled using (image_key)
    inner join input_classes as classes using (class_key)
    qualify row_number() over (partition by objects.image_key order by objects.object_row) <= 30
),

-- Only the best few of each image: enough boxes at random would find anything.
best as (
    select
        detections.image_key,
        classes.label,
{% for name in values %}
        detections.{{ name }} as value_{{ loop.index0 }},
{% endfor %}
        images.width as image_width,
        images.height as image_height
    from input_detections as detections
    inner join sampled as images using (image_key)
    inner join input_classes as classes using (class_key)
    qualify
        row_number() over (partition by detections.image_key order by score desc, detection_id)
        <= least(3 * images.object_count + 2, 100)
),

-- Each detection in the ground truth's units, supposing that it is in the one or the other.
scaled as (
{% for units in ("pixels", "fractions") %}
    {{ "union all" if not loop.first }}
    select
        *,
        '{{ units }}' as units,
    {% for axis, side in (("x", "image_width"), ("y", "image_height")) %}
        {{ "1" if units == truth_units else side if units == "fractions" else "1 / " ~ side }} as {{ axis }}_scale{{ "," if not loop.last }}
    {% endfor %}
    from best
{% endfor %}
),

readings as materialized (
{% for name, (stored, order) in formats.items() %}
    {{ "union all" if not loop.first }}
    select
        '{{ name }}' as box_format,
        units,
        image_key,
        label,
        {{ bounds(truth_placing.replace(box_format=stored)) }}
    from (
        select
            *,
    {% for column in schema.BOX_COLUMNS[stored] %}
            value_{{ order[loop.index0] }} * {{ loop.cycle("x", "y") }}_scale as {{ column }}{{ "," if not loop.last }}
    {% endfor %}
        from scaled
        where x_scale is not null and y_scale is not null
    ) as given
{% endfor %}
),

found as (
    select distinct
        readings.box_format,
        readings.units,
        maps.class_map,
        truth.label,
        truth.object_row
    from readings
    inner join truth on readings.image_key = truth.image_key and {{ may_intersect("readings", "truth", truth_placing.edge) }}
    inner join ({{ maps }}) as maps on readings.label = maps.old and truth.label = maps.new
    where {{ overlap("readings", "truth", truth_placing.edge) }} >= 0.5
)

select
    box_format,
    units,
    class_map,
    count(*) as found,
    round(sum(1 / sizes.boxes) / (select count(distinct label) from truth), 6) as share
from found
inner join (select label, count(*) as boxes from truth group by label) as sizes using (label)
group by all
