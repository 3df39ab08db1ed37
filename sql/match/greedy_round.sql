-- greedy_round: one round of greedy matching, in all lanes at once. A pair wins the lanes in which no live pair comes
-- before it, either at its box (by the detections' rank) or at its detection (a counted box first, then by overlap).
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `pairs`, `tangled_boxes`, or else the round before
{% set before = "rows between unbounded preceding and 1 preceding" %}
with live as (
{% if previous %}
    -- What was won is closed at both ends, except that a crowd stays free.
    select * from (
        select
            * exclude (lanes, won_lanes),
            lanes
            & ~bit_or(won_lanes) over (partition by detection_id)
            & ~if(absorbs, 0, bit_or(won_lanes) over (partition by box_id)) as lanes
        from {{ previous }}
    ) as remaining
    where lanes != 0
{% else %}
    select * from pairs {{ "semi" if has_choices else "anti" }} join tangled_boxes using (box_id) where lanes != 0
{% endif %}
)

select
    *,
    lanes
    & ~if(absorbs, 0, coalesce(bit_or(lanes) over (partition by box_id order by score desc, tie {{ before }}), 0))
{% if has_choices %}
    & (
        (counted_lanes & ~coalesce(bit_or(lanes & counted_lanes) over better_boxes, 0))
        | (
            ~counted_lanes
            & ~bit_or(lanes & counted_lanes) over (partition by detection_id)
            & ~coalesce(bit_or(lanes & ~counted_lanes) over better_boxes, 0)
        )
    )
{% endif %}
        as won_lanes
from live
{% if has_choices %}
window better_boxes as (partition by detection_id order by overlap desc, box_tie {{ before }})
{% endif %}
