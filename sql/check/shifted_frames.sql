-- shifted_frames: of a sample's boxes that are found either way, how many overlap more, and how many less, with the
-- detections that a rule for image ids gives them; and their median overlap then.
-- Grain: one row.
-- Reads: `input_images`, `input_objects`, `input_detections`, `input_classes`
{% from "geometry/box/shape.jinja" import may_intersect, overlap %}
{% from "macros/readings.jinja" import read_as, scale %}
{% set placing = sample.placing %}
with {% include "check/sample.jinja" +%},

-- An image without detections under one of the rules says nothing of which is right.
compared as (
    select image_key from best group by image_key having count(distinct image_rule) = 2
),

overlaps_of_boxes as (
    select
        object_row,
        max(if(image_rule = '', {{ overlap("found", "truths", placing.edge) }}, 0)) as as_given,
        max(if(image_rule = '', 0, {{ overlap("found", "truths", placing.edge) }})) as shifted
    from ({{ read_as("best", form, placing, (scale(sample.units, sample.truth_units, "image_width"), scale(sample.units, sample.truth_units, "image_height"))) }}) as found
    inner join ({{ read_as("objects", truth_form, placing) }}) as truths
        on found.image_key = truths.image_key and found.label = truths.label and {{ may_intersect("found", "truths", placing.edge) }}
    where found.image_key in (select image_key from compared)
    group by object_row
)

select
    count(*) filter (where shifted > as_given) as better,
    count(*) filter (where shifted < as_given) as worse,
    median(shifted) as overlap,
    (select count(*) from objects) as boxes
from overlaps_of_boxes
where greatest(as_given, shifted) >= 0.5
