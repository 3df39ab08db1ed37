-- crossed_classes: each predicted class that, in a sample, lies on the boxes of one other class and next to never on its
-- own, where that other class is next to never found.
-- Grain: one row per `predicted`.
-- Reads: `input_images`, `input_objects`, `input_detections`, `input_classes`
{% from "geometry/box/shape.jinja" import may_intersect, overlap %}
{% from "macros/readings.jinja" import read_as, scale %}
{% set placing = sample.placing %}
with {% include "check/sample.jinja" +%},

located as materialized (
    select
        found.label as predicted,
        truths.label,
        count(distinct object_row) filter (where truths.image_key = found.image_key) as found,
        count(distinct object_row) filter (where truths.image_key != found.image_key) as by_chance
    from (
        select *, unnest([image_key, other_image]) as tried_image
        from ({{ read_as("best", form, placing, (scale(sample.units, sample.truth_units, "image_width"), scale(sample.units, sample.truth_units, "image_height"))) }}) as rows_read
    ) as found
    inner join ({{ read_as("objects", truth_form, placing) }}) as truths
        on tried_image = truths.image_key and {{ may_intersect("found", "truths", placing.edge) }}
    where {{ overlap("found", "truths", placing.edge) }} >= 0.5
    group by all
)

select predicted, label, found, by_chance, boxes
from (
    select *, sum(found) over (partition by predicted) as of_predicted, sum(if(predicted = label, found, 0)) over (partition by label) as found_as_given
    from located
) as pairs
inner join (select label, count(*) as boxes from objects group by label) as sizes using (label)
where predicted != label and found >= 2 and found >= 0.75 * of_predicted and found >= 0.4 * boxes and found >= 10 * found_as_given
qualify row_number() over (partition by label order by found desc, predicted) = 1
order by found desc, predicted
