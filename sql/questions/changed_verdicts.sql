-- changed_verdicts: how many detections two runs on the same inputs judge differently.
-- Grain: one row per `verdict_a`, `reason_a`, `verdict_b` and `reason_b`.
-- Reads: `stored_detections`, the other run's detections
select
    a.verdict as verdict_a,
    a.reason as reason_a,
    b.verdict as verdict_b,
    b.reason as reason_b,
    count(*) as detections
from stored_detections as a
inner join {{ other.detections }} as b using (detection_id)
where a.verdict != b.verdict
group by all
order by detections desc, reason_a, reason_b
