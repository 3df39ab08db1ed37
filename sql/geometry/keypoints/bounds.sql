-- bounds: each row with the extent of its points.
-- Grain: one row per `detection_id`.
-- Reads: the detections
select
    *,
    list_filter(keypoints, lambda item, place: place % 3 = 1) as across, -- noqa: PRS
    list_filter(keypoints, lambda item, place: place % 3 = 2) as down, -- noqa: PRS
    {
        'x': list_min(across),
        'y': list_min(down),
        'width': list_max(across) - list_min(across),
        'height': list_max(down) - list_min(down),
        'area': (list_max(across) - list_min(across)) * (list_max(down) - list_min(down)),
        'fault': if(isfinite(list_sum(across) + list_sum(down)), null, 'they are missing or not numbers')
    } as extent
from ({{ rows }}) as given
