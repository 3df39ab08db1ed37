-- candidates: the same, of which only the first with a high enough score claims each point.
-- Grain: one row per `detection_id`.
-- Reads: `candidates`
{% set is_high = "score >= " ~ geometry.lowest_score | literal %}
select
    detection_id, image_key, class_key, image_rank, image_row, score, tie, pair_key, size, point_row, early_exclusion,
    case when not {{ is_high }} then {{ "low score" | reason }} when detection_id > first_claim then {{ "repeated claim" | reason }} end as late_exclusion
from candidates
left join (
    select point_row, min(detection_id) as first_claim from candidates where {{ is_high }} group by point_row having count(*) > 1
) as repeats using (point_row)
