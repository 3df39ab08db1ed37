-- label_errors: the most confident of the likely label errors.
-- Grain: one row per `detection_id`.
-- Reads: `label_queue`
{% from "macros/chosen.jinja" import kept, kept_rows with context %}
with {{ kept_rows() }}suspects as (from {{ kept("label_queue", "detection_id") }})

select * from suspects
where score >= {{ min_score | literal }}
order by score desc, detection_id
limit {{ limit | literal }}
