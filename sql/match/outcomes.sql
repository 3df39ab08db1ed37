-- outcomes: the lanes in which each detection is a hit, and those in which it is a false positive.
-- Grain: one row per detection_id. In any other lane it is ignored.
{% from "macros/keys.jinja" import pair_key with context %}
{% from "macros/lanes.jinja" import bits, size_lanes with context %}
{% set is_federated = rules.judges in ("verified", "label_space") %}
with matched as (
{% if rules.lanes() == 1 %}
    select * from matches
{% else %}
    select
        detection_id,
        bit_or(lanes) as lanes,
        bit_or(hit_lanes) as hit_lanes,
        false as is_group_hit
    from matches
    group by detection_id
{% endif %}
),

{% if rules.judges == "related" %}
statements as (
    select verified.image_key, classes.label, verified.has_box
    from verified
    inner join input_classes as classes using (class_key)
),
{% endif %}

judged as (
    select
        candidates.*,
        coalesce(
            early_exclusion,
{% if is_federated %}
            if(verified.pair_key is null, {{ ("unverified class" if rules.judges == "verified" else "outside the label space") | reason }}, null),
{% elif rules.judges == "related" %}
            -- Judged if both classes take part in the image's relationships, or either is labelled and does not.
            if((subjects.has_box and objects.has_box) or not subjects.has_box or not objects.has_box, null, {{ "unverified class" | reason }}),
{% endif %}
            late_exclusion
        ) as exclusion,
        {{ "if(verified.is_exhaustive, verified.open_lanes, 0)" if is_federated else bits(rules.lanes()) }} as open_lanes
    from candidates
{% if is_federated %}
    left join verified on candidates.pair_key = verified.pair_key
{% elif rules.judges == "related" %}
    left join statements as subjects on candidates.image_key = subjects.image_key and subject_label = subjects.label
    left join statements as objects on candidates.image_key = objects.image_key and object_label = objects.label
{% endif %}
)

select
    judged.detection_id,
    judged.image_key,
    judged.class_key,
    judged.pair_key,
    judged.score,
    judged.tie,
    judged.image_rank,
    judged.image_row,
    judged.exclusion,
    coalesce(matched.is_group_hit, false) as is_group_hit,
    coalesce(matched.hit_lanes, 0) as hit_lanes,
    if(judged.exclusion is null, {{ size_lanes("size") }} & open_lanes & ~coalesce(matched.lanes, 0), 0) as miss_lanes
from judged
left join matched on judged.detection_id = matched.detection_id
