-- lookalike_classes: how many detections and image labels have each label that is another's in another spelling.
-- Grain: one row per `label`.
-- Reads: `input_classes`, `input_labels`, pairs of a label and the one that is meant
select
    label,
    pairs.new as meant,
    detection_count as detections,
    (select count(*) from input_labels where input_labels.class_key = input_classes.class_key) as labels
from input_classes
inner join ({{ pairs }}) as pairs on label = pairs.old
order by detections desc, labels desc, label
