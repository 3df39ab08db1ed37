-- One stage of best-box matching: an arg-max for each detection, then an arg-max for each box.
-- Grain: one row per (detection_id, lanes). A detection picks its best box, taken or not, and has no second choice.
with picks as (
    select pairs.*
    from pairs
{% if stage > 0 %}
    anti join matches using (detection_id)
{% endif %}
    where pairs.stage = {{ stage }} and pairs.lanes != 0
    qualify row_number() over (partition by detection_id{{ ", lanes" if rules.ranges | length > 1 }} order by overlap desc, box_tie) = 1
),

claims as (
    select
        *,
        row_number() over (partition by box_id{{ ", lanes" if rules.ranges | length > 1 }} order by score desc, tie) = 1 as is_first
    from picks
)

select
    detection_id,
    box_id,
    overlap,
    lanes,
    if(is_first, lanes & counted_lanes, 0) as hit_lanes,
    {{ (stage == 1) | literal }} and is_first and counted_lanes != 0 as is_group_hit
from claims
where is_first or absorbs
