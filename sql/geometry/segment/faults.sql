-- faults: the first object whose stated area is so far below its pixels that a segment could be matched twice, or an IoU
-- be far above 1.
-- Grain: at most one row.
-- Reads: `boxes`, `candidates`
{% from "geometry/segment/shape.jinja" import compared %}
with compared as (
{% call compared("detections.detection_id, boxes.object_row", "detections", "boxes", 0) %}
    from (from candidates where early_exclusion is null) as detections
    inner join (from boxes where exclusion is null and not is_group) as boxes on detections.pair_key = boxes.pair_key
{% endcall +%}
)

select 'objects' as kind, object_row as file_row, 'its area is far below its pixels in the PNG, so its IoU means nothing' as fault
from compared
where overlap > 0.5
qualify overlap > 2 or count(*) over (partition by detection_id) > 1 or count(*) over (partition by object_row) > 1
order by object_row
limit 1
