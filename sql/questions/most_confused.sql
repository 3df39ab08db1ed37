-- most_confused: the pairs of classes that are taken for each other most often.
-- Grain: one row per `true_label` and `predicted_label`.
-- Reads: the confusions
select * from (
{{ rows }}
) as pairs
order by objects desc, detections desc, true_label, predicted_label
limit {{ limit | literal }}
