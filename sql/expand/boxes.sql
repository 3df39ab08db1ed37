-- boxes: each object under its own class and under each ancestor. It is matched in its open lanes, and is one of the
-- boxes to find in its counted lanes. One that absorbs takes any number of detections.
-- Grain: one row per `box_id`, which sorts as the file does. Equal boxes are never merged.
-- Reads: the task's objects, `part_images`, `lineage`
{% from "geometry/box/shape.jinja" import bounds %}
{% import geometry.shape_macros as shape %}
{% from "macros/scoring.jinja" import packed, size_lanes %}
with expanded as (
    select
        objects.* exclude ({{ (("class_key",) + placing.replaced) | join(", ") }}),
        objects.object_row::bigint * {{ most_copies }} + lineage.place as box_id,
        lineage.target_key as class_key,
        lineage.place > 0 as is_copy,
        {{ bounds(placing) }},
        coalesce({% for flag, kind in judging.kinds %}if({{ flag }} = 1, {{ kind | reason }}, null), {% endfor %}null::reason) as kind,
        coalesce(images.exclusion::reason, lineage.exclusion::reason) as exclusion
    from {{ objects }} as objects
    inner join part_images as images using (image_key)
    inner join (from lineage where is_upward and (place = 0 or {{ expands | literal }})) as lineage using (class_key)
    where is_mask_row is null or {{ geometry.joins_boxes | literal }}
),

-- An area in the file is in pixels, so it does not fit boxes given in fractions.
sized as (
    select *, greatest(if({{ (not placing.is_scaled) | literal }} and not isnan(area), area, {{ shape.area("expanded") }}), {{ judging.smallest_size | literal }}) as size
    from expanded
)

select
    box_id, object_row, image_key, class_key, is_copy, kind, {{ (schema.BOUNDS + geometry.columns + geometry.also_carries) | join(", ") }},
    {{ packed(pair_key) }} as pair_key,
    coalesce(sized.exclusion, if({{ (judging.drops == "empty") | literal }} and not size > 0, {{ "flat box" | reason }}, null)) as exclusion,
    coalesce(kind in ({{ "group" | reason }}, {{ "crowd" | reason }}), false) as is_group,
    coalesce(is_group or kind = {{ "difficult" | reason }}, false) as absorbs,
    (is_group and {{ matching.has_groups | literal }})::tinyint as stage,
    {{ matching.lanes() }}::{{ matching.lanes_type }} as open_lanes,
    if(
        sized.exclusion is null and (size > 0 or {{ (judging.drops != "empty") | literal }})
        and (kind is null or (kind = {{ "group" | reason }} and {{ judging.group_weight | literal }} > 0)),
        {{ size_lanes(matching) }}, 0
    )::{{ matching.lanes_type }} as counted_lanes
from sized
