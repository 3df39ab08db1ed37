-- label_errors: the most confident of the likely label errors.
-- Grain: one row per `detection_id`.
-- Reads: `label_queue`
select * from label_queue
where score >= {{ min_score | literal }}
order by score desc, detection_id
limit {{ limit | literal }}
