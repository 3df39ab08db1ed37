-- unused_labels: the image labels that reach no class of the metric.
-- Grain: one row.
-- Reads: `input_labels`, `lineage`
select count(*) as labels
from input_labels
semi join (
    select class_key from lineage group by class_key having bool_and(exclusion is not null)
) as unused using (class_key)
