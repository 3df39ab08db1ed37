-- typed_errors: Each false positive with its TIDE type and the box that it points at, by key.
-- Grain: one row per `detection_id`.
-- Reads: `placed_detections`, `placed_objects`, `stored_boxes`
-- Access: internal, needs overlaps
{% from "macros/closeness.jinja" import closeness, closest_box, closest_overlap %}
{% from "macros/passes.jinja" import detections_in_pass, in_pass with context %}
{% from "macros/touching.jinja" import touching %}
{% set geometry = protocol.geometry %}
{% set threshold = protocol.matching.primary_overlap | literal %}
{% set background = 0.1 | literal %}
with suspects as not materialized (
    select
        detection_id, image_key, class_key, score, {{ (schema.BOUNDS + geometry.measured_columns("detections")) | join(", ") }}, nearest_box_id, nearest_overlap
    from placed_detections
    -- TIDE gives a type even to what a crowd takes off the curve.
    where (verdict = 'fp'{{ " or reason = 'crowd'" if protocol.scoring.follows_tide }}){{ detections_in_pass() }}
),

counted as materialized (
    select object_id, box_id, image_key, boxes.class_key, {{ (schema.BOUNDS + geometry.measured_columns("objects")) | join(", ") }}
    from (select box_id, object_row, class_key from stored_boxes where counted_lanes & {{ protocol.matching.primary_lanes }} != 0{{ in_pass() }}) as boxes
    inner join (select * from placed_objects where true{{ in_pass() }}) as objects using (object_row)
),

-- An object is one thing whatever its labels, so none of them can be a class error. Its first box stands for it.
things as (
    select * exclude (class_key) from counted semi join (select min(box_id) as box_id from counted group by object_id) as firsts using (box_id)
),

touching as (
{{ touching("suspects.detection_id, suspects.class_key, things.object_id, things.box_id", "suspects", "things", geometry) }}
),

best as (
    select detection_id, max(if(is_own, closeness, null)) as own, max(if(is_own, null, closeness)) as other
    from (
        select
            detection_id, {{ protocol.matching.class_agnostic | literal }} or own.box_id is not null as is_own,
            {{ closeness("overlap", "touching.box_id" if protocol.matching.class_agnostic else "coalesce(own.box_id, touching.box_id)") }} as closeness
        from touching
        left join (select object_id, class_key, min(box_id) as box_id from counted group by all) as own using (object_id, class_key)
        where overlap >= {{ background }}
    ) as close_pairs
    group by detection_id
),

typed as (
    select
        suspects.detection_id,
        suspects.image_key,
        suspects.class_key,
        suspects.score,
{% if geometry.measures_itself %}
        {{ closest_overlap("best.own") }} as own_overlap,
        {{ closest_box("best.own") }} as own_box,
{% else %}
        -- Within its class a detection is measured as the protocol measures it; across classes, as the geometry says.
        if(suspects.nearest_overlap >= {{ background }}, suspects.nearest_overlap, null) as own_overlap,
        suspects.nearest_box_id as own_box,
{% endif %}
        {{ closest_overlap("best.other") }} as other_overlap,
        {{ closest_box("best.other") }} as other_box
    from suspects
    left join best using (detection_id)
)

-- An enum is written to a working file, and read back, several times as fast as text.
select
    detection_id,
    image_key,
    class_key,
    score,
    case
        when own_overlap <= {{ threshold }} then 'Loc'
        when other_overlap >= {{ threshold }} then 'Cls'
        when own_overlap is not null then 'Dupe'
        when other_overlap > {{ background }} then 'Both'
        else 'Bkg'
    end::enum('Cls', 'Loc', 'Both', 'Dupe', 'Bkg') as error,
    case error when 'Cls' then other_box when 'Loc' then own_box when 'Dupe' then own_box end as box_id,
    if(error in ('Loc', 'Dupe'), own_overlap, other_overlap) as overlap
from typed
