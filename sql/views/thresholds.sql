-- thresholds: The score threshold with the best F1, or with the most recall at a precision, or the most precision at a
-- recall. The first row is for all classes together.
-- Grain: one row per `label`.
-- Reads: `operating_points`, `stored_detections`, `stored_boxes`, `stored_classes`, `stored_class_metrics`
-- Parameters: min_precision := null, min_recall := null
-- Access: needs a run with scores
{% from "macros/chosen.jinja" import argument, kept, kept_classes, kept_rows with context %}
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
),

-- Any number above the next lower score keeps the same detections.
next_scores as (
    select best.label, max(judged.score) as next_score
    from (
        select unnest([class_key, -1]) as class_key, score from {{ kept("stored_detections", "detection_id") }} where verdict != 'ignored'
    ) as judged
    inner join (select best.label, threshold, coalesce(class_key, -1) as class_key from best left join stored_classes using (label)) as best
        on judged.class_key = best.class_key and judged.score < best.threshold
    group by best.label
)

select
    wanted.label, wanted.name, best.* exclude (label, name), {{ precision_low("best.tp", "best.fp") }},
    coalesce(
        list_filter(
            flatten(list_transform(range(2, 13), lambda digits: [round(threshold, digits::integer), floor(threshold * 10 ^ digits) / 10 ^ digits])),
            lambda short: short <= threshold and short > coalesce(next_score, '-infinity')
        )[1],
        threshold
    ) as short_threshold
from (
    select null as label, '(all classes)' as name, -1 as class_key
    union all
    select label, name, class_key from {{ kept_classes() }} where boxes > 0
) as wanted
left join best on wanted.label is not distinct from best.label
left join next_scores on wanted.label is not distinct from next_scores.label
order by wanted.class_key
