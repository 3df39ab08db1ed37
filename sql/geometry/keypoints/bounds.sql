-- bounds: each row with the extent of its points.
-- Grain: one row per `detection_id`.
-- Reads: the detections
select
    *,
    {
        'x': list_min(across),
        'y': list_min(down),
        'width': list_max(across) - list_min(across),
        'height': list_max(down) - list_min(down),
        'area': (list_max(across) - list_min(across)) * (list_max(down) - list_min(down)),
        'fault': if(isfinite(list_sum(across) + list_sum(down)), null, 'they are missing or not numbers')
    } as extent
from (
    select *, list_slice(keypoints, 1, -1, 3) as across, list_slice(keypoints, 2, -1, 3) as down from ({{ rows }}) as given
) as parted
