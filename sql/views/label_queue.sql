-- label_queue: Likely label errors, the most confident first: detections of unverified classes, and false positives
-- that touch no box of their class.
-- Grain: one row per `detection_id`.
-- Reads: `detections`
-- Access: needs a run with scores
select
    case reason
        when 'unverified class' then 'label never verified'
        when 'verified absent' then 'label may be wrong'
        else 'box may be missing'
    end as suspicion,
    * exclude (verdict, box_id, overlap, nearest_box_id)
from detections
where reason in ('unverified class', 'verified absent', 'no overlap', 'no box of class')
order by score desc, detection_id
