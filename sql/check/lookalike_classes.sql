-- lookalike_classes: labels that the ground truth lacks, but that differ from one of its own only in case, spacing or a
-- last full stop. Open Images' ids are left out, since an underscore tells two of them apart.
-- Grain: one row per `label`.
-- Reads: `input_classes`, `input_labels`
{% from "macros/text.jinja" import has_spelling, plain_spelling %}
with spelled as (
    select
        class_key,
        label,
        detection_count,
        object_count > 0 or in_hierarchy{{ " or is_listed" if data.lists_classes }} as is_known,
        {{ plain_spelling("label") }} as plain
    from input_classes
    where {{ has_spelling("label") }}
),

lookalikes as (
    select strays.class_key, strays.label, strays.detection_count, min(known.label) as meant
    from (from spelled where not is_known) as strays
    inner join (from spelled where is_known) as known using (plain)
    group by all
)

select
    label,
    meant,
    detection_count as detections,
    (select count(*) from input_labels where input_labels.class_key = lookalikes.class_key) as labels
from lookalikes
order by detections desc, labels desc, label
