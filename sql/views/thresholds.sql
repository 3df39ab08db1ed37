-- thresholds: The score threshold with the best F1, or with the most recall at a precision, or the most precision at a
-- recall. The first row is for all classes together.
-- Grain: one row per `label`.
-- Reads: `operating_points`, `stored_class_metrics`
-- Parameters: min_precision := null, min_recall := null
-- Access: needs a run
with best as (
    from operating_points
    where precision >= coalesce(min_precision::double, 0) and recall >= coalesce(min_recall::double, 0)
    qualify row_number() over (
        partition by label
        order by
            case when min_precision is not null and min_recall is null then recall when min_precision is null and min_recall is not null then precision else f1 end desc,
            threshold desc
    ) = 1
)

select wanted.label, wanted.name, best.* exclude (label, name)
from (
    select null as label, '(all classes)' as name, -1 as class_key
    union all
    select label, name, class_key from stored_class_metrics where boxes > 0
) as wanted
left join best on wanted.label is not distinct from best.label
order by wanted.class_key
