-- boxes: for image labels, the things to find are the labels that are present.
-- Grain: one row per `box_id`.
-- Reads: `verified`
select
    image_key::bigint * {{ data.classes.rows }} + class_key + 1 as box_id,
    null::integer as object_row,
    pair_key,
    image_key,
    class_key,
    false as is_copy,
    null::reason as kind,
    null::reason as exclusion,
    false as is_group,
    false as absorbs,
    0::tinyint as stage,
    {{ matching.lanes() }}::{{ matching.lanes_type }} as open_lanes,
    {{ matching.lanes() }}::{{ matching.lanes_type }} as counted_lanes
from verified
where is_present
