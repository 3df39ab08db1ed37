-- thresholds: The score threshold with the best F1, or with the most recall at a precision, or the most precision at a
-- recall. The first row is for all classes together.
-- Grain: one row per `label`.
-- Reads: `operating_points`, `stored_detections`, `stored_boxes`, `stored_classes`, `stored_class_metrics`
-- Parameters: min_precision := null, min_recall := null
-- Access: needs a run with scores
{% from "macros/chosen.jinja" import argument, kept_classes, kept_rows with context %}
{% from "macros/figures.jinja" import precision_low %}
{% set min_precision, min_recall = argument("min_precision"), argument("min_recall") %}
with {{ kept_rows() }}best as (
{% if chosen %}
    from (
    {% with is_nested = true %}
{% include "views/operating_points.sql" +%}
    {% endwith %}
    ) as points
{% else %}
    from operating_points
{% endif %}
    where precision >= coalesce({{ min_precision }}::double, 0) and recall >= coalesce({{ min_recall }}::double, 0)
    qualify row_number() over (
        partition by label
        order by
            case when {{ min_precision }} is not null and {{ min_recall }} is null then recall when {{ min_precision }} is null and {{ min_recall }} is not null then precision else f1 end desc,
            threshold desc
    ) = 1
)

select wanted.label, wanted.name, best.* exclude (label, name), {{ precision_low("best.tp", "best.fp") }}
from (
    select null as label, '(all classes)' as name, -1 as class_key
    union all
    select label, name, class_key from {{ kept_classes() }} where boxes > 0
) as wanted
left join best on wanted.label is not distinct from best.label
order by wanted.class_key
