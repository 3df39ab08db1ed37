-- class_metrics: Each class's AP and counts.
-- Needs a run.
select * exclude (class_key) from stored_class_metrics
