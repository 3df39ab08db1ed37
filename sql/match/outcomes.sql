-- outcomes: the lanes in which each detection is a hit, and those in which it is a false positive.
-- Grain: one row per detection that is not unverified. In any other lane it is ignored. The ties give its rank among equal scores.
{% from "macros/keys.jinja" import tie with context %}
{% from "macros/lanes.jinja" import bits, size_lanes with context %}
{% set is_federated = rules.judges in ("verified", "label_space") %}
{# Where nothing is excluded ahead of the labels, the join itself can drop the unverified rows. #}
{% set keeps_verified = rules.judges == "verified" and not (excludes_images or excludes_classes or (rules.cap and rules.cap.first)) %}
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
{% if explains %}
    {% for name in ("has_box", "is_present", "is_exhaustive") %}
        {{ "null::boolean as " if rules.judges == "related" else "verified." }}{{ name }},
    {% endfor %}
{% endif %}
        coalesce(
            early_exclusion,
{% if is_federated %}
    {% if not keeps_verified %}
            if(verified.pair_key is null, {{ ("unverified class" if rules.judges == "verified" else "outside the label space") | reason }}, null),
    {% endif %}
{% elif rules.judges == "related" %}
            -- Judged if both classes take part in the image's relationships, or either is labelled and does not.
            if((subjects.has_box and objects.has_box) or not subjects.has_box or not objects.has_box, null, {{ "unverified class" | reason }}),
{% endif %}
            late_exclusion
        ) as exclusion,
{% if rules.judges == "label_space" %}
        verified.open_lanes
{% elif is_federated and "is_exhaustive" in data.labels.columns %}
        if(verified.is_exhaustive, {{ bits(rules.lanes()) }}, 0) as open_lanes
{% else %}
        {{ bits(rules.lanes()) }} as open_lanes
{% endif %}
    from candidates
{% if is_federated or (explains and rules.judges == "all") %}
    {{ "inner" if keeps_verified else "left" }} join verified on candidates.pair_key = verified.pair_key
{% elif rules.judges == "related" %}
    left join statements as subjects on candidates.image_key = subjects.image_key and subject_label = subjects.label
    left join statements as objects on candidates.image_key = objects.image_key and object_label = objects.label
{% endif %}
),

settled as (
    select
        judged.*,
        coalesce(matched.is_group_hit, false) as is_group_hit,
        coalesce(matched.hit_lanes, 0) as hit_lanes,
        if(judged.exclusion is null, {{ size_lanes("size") }} & open_lanes & ~coalesce(matched.lanes, 0), 0) as miss_lanes
    from judged
    left join matched on judged.detection_id = matched.detection_id
{% if not keeps_verified %}
    -- Usually most rows. Their number and their verdict follow from their absence.
    where judged.exclusion is distinct from {{ "unverified class" | reason }}
{% endif %}
)

select
{% if explains %}
    detection_id,
    has_box,
    is_present,
    is_exhaustive,
{% endif %}
{% if rules.recall_caps %}
    {{ "pair_key" if rules.recall_scope == "image_and_class" else "image_key" }} as recall_scope,
    tie,
{% endif %}
    class_key,
    score,
{% if rules.has_class_figures %}
    {{ tie(rules.rank_ties) }} as class_tie,
{% endif %}
{% if rules.is_pooled %}
    {{ tie(rules.pool_ties) }} as pool_tie,
{% endif %}
{% if "group" in rules.stages %}
    is_group_hit,
{% endif %}
    exclusion,
    hit_lanes::{{ rules.lanes_type }} as hit_lanes,
    miss_lanes::{{ rules.lanes_type }} as miss_lanes
from settled
