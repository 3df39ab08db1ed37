-- reasons: Where the detections went, by verdict and reason.
-- Grain: one row per `verdict` and `reason`.
-- Reads: `stored_detections`
-- Access: needs a run
select
    verdict,
    reason,
    count(*) as detections,
    count(*) / sum(count(*)) over () as share
from stored_detections
group by verdict, reason
order by list_position(['tp', 'fp', 'ignored'], verdict), detections desc, reason
