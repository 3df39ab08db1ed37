-- slice: a figure for each group, and for each class in it if asked.
-- Grain: a row for each of those.
-- Reads: `object_overlaps`,
-- `stored_classes`, `slice_boxes`, `placed_detections`, `keyed_images`, `keyed_classes`, `stored_detections`,
-- `stored_matches`, `stored_images`
{% from "macros/slices.jinja" import named_keys %}
with
{% include "questions/slice_rows.jinja" +%},

{% include measure.scores_file +%}
{% if stage.gives %}
select * from {{ stage.gives }}
{% else %}
,

{% include "questions/slice_figures.jinja" +%}

select {{ named_keys(slice) }}figures.images, figures.boxes, figures.classes, figures.ap, figures.normalized_ap, figures.recall
from figures
left join stored_classes as classes on figures.row_class = classes.class_key
order by figures.group_key, figures.row_class nulls first
{% endif %}
