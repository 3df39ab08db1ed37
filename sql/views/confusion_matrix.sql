-- confusion_matrix: What each counted box was taken for, and what each judged detection of at least this score lay on.
-- A null label is the background.
-- Grain: one row per `true_label` and `predicted_label`.
-- Reads: `placed_detections`, `placed_boxes`, `stored_detections`, `stored_boxes`, `stored_classes`
-- Parameters: min_score
-- Access: needs a run with overlaps
with counted as (
{% if cells is defined %}
{{ cells }}
{% else %}
{% include "questions/confusion_cells.sql" +%}
{% endif %}
),

cells as (select true_key, predicted_key, sum(count)::bigint as count from counted group by all)

select
    actual.label as true_label,
    coalesce(actual.name, '(background)') as true_name,
    predicted.label as predicted_label,
    coalesce(predicted.name, '(background)') as predicted_name,
    cells.count
from cells
left join stored_classes as actual on cells.true_key = actual.class_key
left join stored_classes as predicted on cells.predicted_key = predicted.class_key
where cells.count > 0
order by cells.true_key nulls last, cells.predicted_key nulls last
