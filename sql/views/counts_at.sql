-- counts_at: Each class's counts if only detections of at least this score are kept. The first row is for all classes
-- together.
-- Grain: one row per `label`.
-- Reads: `stored_detections`, `stored_class_metrics`
-- Parameters: min_score
-- Access: needs a run
{% from "macros/figures.jinja" import f1, precision_and_recall %}
with kept as (
    select class_key, count(*) filter (where verdict = 'tp') as tp, count(*) filter (where verdict = 'fp') as fp
    from stored_detections
    where score >= min_score::double
    group by class_key
),

counts as (
    select
        class_key,
        if(class_key is null, null, min(label)) as label,
        if(class_key is null, '(all classes)', min(name)) as name,
        coalesce(sum(kept.tp), 0)::bigint as tp,
        coalesce(sum(kept.fp), 0)::bigint as fp,
        sum(boxes)::bigint as boxes
    from stored_class_metrics
    left join kept using (class_key)
    group by rollup (class_key)
)

select
    label,
    name,
    tp,
    fp,
    boxes - tp as missed,
    {{ precision_and_recall("tp", "fp", "boxes") }},
    {{ f1("tp", "fp", "boxes") }}
from counts
order by class_key nulls first
