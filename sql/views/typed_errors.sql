-- typed_errors: Each false positive with its TIDE type and the box that it points at, by key.
-- Grain: one row per `detection_id`.
-- Reads: `placed_detections`, `placed_boxes`
-- Access: internal, needs overlaps
{% from "geometry/box/shape.jinja" import may_intersect %}
{% set geometry = protocol.geometry %}
{% import geometry.shape_macros as shape %}
{% set threshold = protocol.matching.primary_overlap | literal %}
{% set background = 0.1 | literal %}
{% set in_pass = " and image_key in (select image_key from %s)" % images if images else "" %}
with suspects as materialized (
    select
        detection_id, image_key, class_key, score, {{ (schema.BOUNDS + geometry.measured_columns("detections")) | join(", ") }}, nearest_box_id, nearest_overlap
    from placed_detections
    -- TIDE gives a type even to what a crowd takes off the curve.
    where (verdict = 'fp'{{ " or reason = 'crowd'" if protocol.scoring.follows_tide }}){{ in_pass }}{{ " and detection_id between %d and %d" % detections if detections }}
),

-- An object is one thing whatever its labels, so none of them can be a class error.
things as (
    select
        min(image_key) as image_key,
        list(class_key order by box_id) as class_keys,
        list(box_id order by box_id) as box_ids,
{% for name in schema.BOUNDS + geometry.measured_columns("objects") %}
        min({{ name }}) as {{ name }}{{ "," if not loop.last }}
{% endfor %}
    from placed_boxes
    where counted_lanes & {{ protocol.matching.primary_lanes }} != 0{{ in_pass }}
    group by object_id
),

{% set pair_columns %}
        suspects.detection_id,
        {{ "1" if protocol.matching.class_agnostic else "list_position(things.class_keys, suspects.class_key)" }} as own_place,
        things.box_ids[coalesce(own_place, 1)] as box_id
{%- endset %}
touching as (
{% call shape.compared(pair_columns, "suspects", "things", geometry.edge) %}
    from suspects
    inner join things on suspects.image_key = things.image_key and {{ may_intersect("suspects", "things", geometry.edge) }}
{% endcall +%}
),

best as (
    select
        detection_id,
        max(overlap) filter (where own_place is not null) as own_overlap,
        arg_min(box_id, (-overlap, box_id)) filter (where own_place is not null) as own_box,
        max(overlap) filter (where own_place is null) as other_overlap,
        arg_min(box_id, (-overlap, box_id)) filter (where own_place is null and overlap >= {{ threshold }}) as other_box
    from touching
    where overlap >= {{ background }}
    group by detection_id
),

typed as (
    select
        suspects.detection_id,
        suspects.image_key,
        suspects.class_key,
        suspects.score,
{% if geometry.measures_itself %}
        best.own_overlap,
        best.own_box,
{% else %}
        -- Within its class a detection is measured as the protocol measures it; across classes, as the geometry says.
        if(suspects.nearest_overlap >= {{ background }}, suspects.nearest_overlap, null) as own_overlap,
        suspects.nearest_box_id as own_box,
{% endif %}
        best.other_overlap,
        best.other_box
    from suspects
    left join best using (detection_id)
)

select
    detection_id,
    image_key,
    class_key,
    score,
    case
        when own_overlap <= {{ threshold }} then 'Loc'
        when other_box is not null then 'Cls'
        when own_overlap is not null then 'Dupe'
        when other_overlap > {{ background }} then 'Both'
        else 'Bkg'
    end as error,
    case error when 'Cls' then other_box when 'Loc' then own_box when 'Dupe' then own_box end as box_id,
    if(error in ('Loc', 'Dupe'), own_overlap, other_overlap) as overlap
from typed
