-- repeated_ground: for each two sources of predictions that largely cover the same images and classes, how many pairs
-- of detections are alike across the two, and how many within each. It looks at every `stride`th image, and at the 50
-- best detections of each image and class.
-- Grain: one row per `earlier`, `later`, `likeness`.
-- Reads: the keyed detections
{% set centred = box_format == "cxcywh" %}
with sampled as materialized (
    select
        detection_id,
        image_key,
        class_key,
        score,
        case
{% for last in last_rows %}
            when detection_id <= {{ last }} then {{ loop.index0 }}
{% endfor %}
        end as part
{% for axis, size in (("x", "width"), ("y", "height")) if box_format %}
        , {{ "%s_center - %s / 2" % (axis, size) if centred else axis ~ "_min" }} as {{ axis }}_low
        , {{ axis ~ "_max" if box_format == "xyxy" else axis ~ "_low + " ~ size }} as {{ axis }}_high
{% endfor %}
    from {{ rows }}
    where image_key % {{ stride }} = 0
    qualify row_number() over (partition by image_key, class_key order by score desc, hash(detection_id)) <= 50
),

parts as (
    select part, count(*) as size, min(score) as lowest, max(score) as highest from sampled group by part
),

paired as (
    select
        one.part as earlier,
        other.part as later,
        one.detection_id as one_id,
        other.detection_id as other_id,
{% if box_format %}
        greatest(least(one.x_high, other.x_high) - greatest(one.x_low, other.x_low), 0)
        * greatest(least(one.y_high, other.y_high) - greatest(one.y_low, other.y_low), 0) as common,
        (one.x_high - one.x_low) * (one.y_high - one.y_low)
        + (other.x_high - other.x_low) * (other.y_high - other.y_low) - common as covered
{% else %}
        0 as common,
        0 as covered
{% endif %}
    from sampled as one
    inner join sampled as other
        on one.image_key = other.image_key and one.class_key = other.class_key and one.detection_id < other.detection_id
),

-- Two detections are alike if they share an image and a class, and their IoU is at least `likeness`.
alike as (
    select
        earlier,
        later,
        count(distinct one_id) as earlier_shared,
        count(distinct other_id) as later_shared,
        unnest([0, 0.5, 0.8]) as likeness,
        unnest([count(*), count(*) filter (where common > 0.5 * covered), count(*) filter (where common > 0.8 * covered)]) as pairs
    from paired
    group by earlier, later
)

select
    across.earlier,
    across.later,
    across.likeness,
    across.pairs as pairs_across,
    coalesce(in_earlier.pairs, 0) + coalesce(in_later.pairs, 0) as pairs_within,
    one.size as earlier_rows,
    other.size as later_rows,
    least(across.earlier_shared / one.size, across.later_shared / other.size) as shared,
    (one.lowest >= other.highest or other.lowest >= one.highest)
    and (one.lowest < one.highest or other.lowest < other.highest) as are_cut_by_score
from alike as across
inner join parts as one on across.earlier = one.part
inner join parts as other on across.later = other.part
left join alike as in_earlier
    on across.earlier = in_earlier.earlier and across.earlier = in_earlier.later and across.likeness = in_earlier.likeness
left join alike as in_later
    on across.later = in_later.earlier and across.later = in_later.later and across.likeness = in_later.likeness
where across.earlier < across.later and greatest(across.earlier_shared / one.size, across.later_shared / other.size) >= 0.25
order by across.earlier, across.later, across.likeness
