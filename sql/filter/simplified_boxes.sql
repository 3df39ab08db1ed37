-- boxes: the same, as Ultralytics' converters and its loader leave them. A flat box is dropped by the converters only,
-- so it stays if it is in the loader's own format.
-- Grain: one row per `box_id`.
-- Reads: `boxes`
select * exclude (dropped) replace (
    coalesce(exclusion, dropped) as exclusion,
    if(dropped is null, counted_lanes, 0)::{{ matching.lanes_type }} as counted_lanes
)
from (
    select
        *,
        case
            when kind is not null then {{ "dropped kind" | reason }}
            when {{ (not data.has_yolo_labels) | literal }} and not (width > 0 and height > 0) then {{ "flat box" | reason }}
            when box_id > min(box_id) over (partition by image_key, class_key, kind, x_min, x_max, y_min, y_max) then {{ "repeated box" | reason }}
        end as dropped
    from boxes
) as judged
