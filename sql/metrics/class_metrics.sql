-- class_metrics: each class's AP, and its counts in the lane that the views show.
-- Grain: one row per `class_key`.
-- Reads: `tallies`, `class_curves`, `input_classes`, `scope_classes`
{% from "macros/figures.jinja" import corloc, precision_and_recall %}
{% from "macros/scoring.jinja" import exact_mean %}
with counts as (
    select
        class_key,
{% for name, condition in (
    ("boxes", "tally in ('objects', 'groups') and list_contains(%s, range_index)" % matching.primary_ranges | literal),
    ("tp", "tally = 'tp'"),
    ("fp", "tally = 'fp'"),
    ("any_boxes", "tally like 'boxes: %'"),
) %}
        coalesce(sum(amount) filter (where {{ condition }}), 0)::bigint as {{ name }},
{% endfor %}
        {{ corloc() }} as corloc
    from tallies
    group by class_key
),

scores as (
    select
        class_key,
{% for name, threshold in (("ap50", 0.5), ("ap75", 0.75)) %}
        min(ap) filter (where range_index = 0 and threshold_index is not distinct from {{ matching.threshold_index(threshold) | literal }}) as {{ name }},
{% endfor %}
{% for name in scoring.other_ratios %}
        min({{ name }}) as {{ name }},
{% endfor %}
        min(ap) filter (where range_index = 1) as phrase_ap,
        {{ exact_mean("ap", "range_index = 0") }} as ap
    from class_curves
    group by class_key
)

select
    class_key,
    classes.label,
    classes.name,
    scores.ap,
{% for name in scoring.other_ratios %}
    scores.{{ name }},
{% endfor %}
{% if matching.thresholds | length > 1 and scoring.has_class_figures %}
    scores.ap50,
    scores.ap75,
{% endif %}
{% if matching.repeats_boxes %}
    scores.phrase_ap,
{% endif %}
{% if scoring.has_corloc %}
    counts.corloc,
{% endif %}
    coalesce(counts.boxes, 0) as boxes,
    classes.detection_count::bigint as detections,
    coalesce(counts.tp, 0) as tp,
    coalesce(counts.fp, 0) as fp,
    classes.detection_count - coalesce(counts.tp + counts.fp, 0) as ignored,
    {{ precision_and_recall("counts.tp", "counts.fp", "null::bigint" if matching.class_agnostic else "counts.boxes") }}
from input_classes as classes
inner join scope_classes as scope using (class_key)
left join counts using (class_key)
left join scores using (class_key)
where
    scope.exclusion is null
    and ({{ (data.lists_classes or (judging.expands and data.has_hierarchy == true)) | literal }} or counts.any_boxes > 0 or classes.detection_count > 0)
order by class_key
