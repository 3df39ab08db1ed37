-- class_metrics: Each class's AP and counts.
-- Grain: one row per `label`.
-- Reads: `stored_class_metrics`
-- Access: needs a run
select * exclude (class_key) from stored_class_metrics
