-- slice: one row per group, and per class if asked; under resampling, one for each resample of those.
-- Grain: a row for each group, and each class if asked; under resampling, for each resample of those.
-- Reads: `stored_classes`, `slice_boxes`, `placed_detections`, `keyed_images`, `keyed_classes`, `stored_detections`,
-- `stored_matches`, `stored_images`
{% from "macros/intervals.jinja" import same_row %}
{% set terms = slice.terms %}
with
{% include "questions/slice_rows.jinja" +%},

{% include "questions/group_scores.jinja" +%}
{% if share.count > 1 %}
select * from curves
{% else %}
,

image_counts as (
{% if measure.overall %}
    select group_key, null::integer as class_key, count({{ "distinct " if not slice.is_by_image }}image_key) as images
    from (
        select slice_groups.group_key, chosen_images.image_key
        from chosen_images
        inner join slice_groups on {{ same_row("chosen_images", "slice_groups", terms | map(attribute="key")) }}
    {% if not slice.is_by_image %}
        union all
        select group_key, image_key from members
    {% endif %}
    ) as held
    group by all
{% endif %}
{% if measure.per_class %}
    {{ "union all" if measure.overall }}
    select group_key, class_key, count(distinct image_key) as images from members group by all
{% endif %}
)

select
{% for term in terms %}
    slice_groups.{{ term.key }} as {{ term.name | identifier }},
{% endfor %}
{% if measure.per_class %}
    classes.label,
    classes.name,
{% endif %}
{% if measure.ranking.resamples %}
    scores.resample,
{% else %}
    coalesce(image_counts.images, 0) as images,
    coalesce(scores.boxes, 0) as boxes,
    coalesce(scores.classes, 0) as classes,
{% endif %}
    scores.ap,
    scores.normalized_ap,
    scores.recall
from slice_groups
{{ "left" if measure.overall else "inner" }} join scores on slice_groups.group_key = scores.group_key
{% if not measure.ranking.resamples %}
left join image_counts
    on slice_groups.group_key = image_counts.group_key and scores.class_key is not distinct from image_counts.class_key
{% endif %}
{% if measure.per_class %}
left join stored_classes as classes on scores.class_key = classes.class_key
{% endif %}
order by slice_groups.group_key, scores.class_key nulls first{{ ", scores.resample" if measure.ranking.resamples }}
{% endif %}
