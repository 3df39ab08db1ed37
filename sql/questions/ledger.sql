-- ledger: all that intervals need of one run's slice. The `entry` 'figure' is a row of its table. 'image' is what one
-- image adds to that figure through one class, with its boxes there. 'class' is how far a class lies from the mean.
-- Grain: a row for each entry.
-- Reads: `object_overlaps`,
-- `stored_classes`, `slice_boxes`, `placed_detections`, `keyed_images`, `keyed_classes`, `stored_detections`,
-- `stored_matches`, `stored_images`, `stored_boxes`
{% from "macros/scoring.jinja" import exact_sum %}
{% from "macros/sums.jinja" import of_image %}
with
{% include "questions/slice_rows.jinja" +%},

{% include measure.scores_file +%}
{% if stage.gives %}
select * from {{ stage.gives }}
{% else %}
,

{% if measure.is_accounted %}
{% include measure.accounts_file +%},
{% endif %}

{% include "questions/slice_figures.jinja" +%}

select 'figure' as entry, null::integer as class_key, null::integer as image_key, * from figures
{% if measure.is_accounted %}
union all by name
    {% set has_parts = measure.levels[0].figure.parts %}
select
    'image' as entry, group_key, row_class, is_normalized, class_key, image_key,
    {% if has_parts %}
    {# Several parts can be measures of the same boxes. #}
    {{ "max" if protocol.matching.repeats_boxes else "sum" }}(by_image.boxes)::integer as boxes, {{ exact_sum("influence * slope", 56) }} as influence
    {% else %}
    by_image.boxes, influence * slope as influence
    {% endif %}
from (
    select group_key, class_key, range_index, is_normalized, counts, image_key, sum(boxes)::integer as boxes, {{ of_image("influence") }} as influence
    from moves
    group by all
) as by_image
inner join terms using (group_key, class_key, range_index, is_normalized, counts)
{{ "group by group_key, row_class, is_normalized, class_key, image_key" if has_parts }}
union all by name
select
    'class' as entry, group_key, row_class, is_normalized, class_key,
    {{ exact_sum("slope * (value - part_value) * sqrt(curves / (curves - 1))", 56) }} as influence
from terms
where curves > 1
group by group_key, row_class, is_normalized, class_key
{% endif %}
{% endif %}
