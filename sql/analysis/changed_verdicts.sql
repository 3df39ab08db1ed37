{# How many detections two runs on the same inputs judge differently. #}
select
    a.verdict as verdict_a,
    a.reason as reason_a,
    b.verdict as verdict_b,
    b.reason as reason_b,
    count(*) as detections
from stored_detections as a
inner join {{ other.scan("detections") }} as b using (detection_id)
where a.verdict != b.verdict
group by all
order by detections desc, reason_a, reason_b
