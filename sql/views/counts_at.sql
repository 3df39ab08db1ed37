-- counts_at: Each class's counts if only detections of at least this score are kept. The first row is for all classes
-- together.
-- Grain: one row per `label`.
-- Reads: `stored_detections`, `stored_boxes`, `stored_class_metrics`
-- Parameters: min_score
-- Access: needs a run with scores
{% from "macros/chosen.jinja" import argument, kept, kept_classes, kept_rows with context %}
{% from "macros/figures.jinja" import f1, precision_and_recall, precision_low %}
with {{ kept_rows() }}{% if applied %}own as (
    select unnest({{ applied.class_keys | literal }}::integer[]) as class_key, unnest({{ applied.thresholds | literal }}::double[]) as threshold
),

{% endif %}kept as (
    select class_key, count(*) filter (where verdict = 'tp') as tp, count(*) filter (where verdict = 'fp') as fp
    from {{ kept("stored_detections", "detection_id") }}
{% if applied %}
    inner join own using (class_key)
{% endif %}
    where score >= {{ "own.threshold" if applied else argument("min_score") }}::double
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
    from {{ kept_classes() }} as classes
    left join kept using (class_key)
    group by rollup (class_key)
)

select
    label,
    name,
{% if applied %}
    own.threshold,
{% endif %}
    tp,
    fp,
    boxes - tp as missed,
    {{ precision_and_recall("tp", "fp", "boxes") }},
    {{ f1("tp", "fp", "boxes") }},
    {{ precision_low("tp", "fp") }}
from counts
{% if applied %}
left join own using (class_key)
{% endif %}
order by class_key nulls first
