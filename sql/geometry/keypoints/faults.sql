-- faults: the first skeleton that cannot be compared.
-- Grain: at most one row.
-- Reads: `boxes`, `candidates`
{% set values = 3 * geometry.sigmas | length %}
select
    kind,
    file_row,
    case
        when coalesce(len(keypoints), 0) != {{ values }}
            then format(
                'it has {} keypoint values, where {{ geometry.sigmas | length }} points need {{ values }}. For another skeleton pass --sigmas',
                coalesce(len(keypoints), 0)
            )
        when list_count(keypoints) < len(keypoints) or not isfinite(list_sum(keypoints)) then 'a keypoint is not a number'
    end as fault
from (
    select 'objects' as kind, object_id as file_row, keypoints from boxes where exclusion is null
    union all
    select 'detections', prediction_id, keypoints from candidates where image_exclusion is null
) as shapes
where fault is not null
order by kind desc, file_row
limit 1
