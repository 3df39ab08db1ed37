-- verified: each (image, class) that the ground truth speaks of, by a label or by a box, after expansion.
-- Grain: one row per pair_key. For relationships, `has_box` marks the classes used as a subject or an object.
{% from "macros/keys.jinja" import pair_key with context %}
{% from "macros/lanes.jinja" import bits with context %}
with statements as (
    select
        labels.image_key,
        lineage.target_key as class_key,
        labels.confidence is not null as is_verified,
        labels.confidence = 1 as is_present,
        false as has_box,
        labels.is_exhaustive
    from {{ part.labels if rules.judges != "all" else "(from input_labels limit 0)" }} as labels
    inner join (from part_images where exclusion is null) as images on labels.image_key = images.image_key
    inner join (
        from lineage
        where {{ "true" if rules.judges == "related" else "exclusion is null" }}{{ " and place = 0" if "labels" in data.expanded }}
    ) as lineage on labels.class_key = lineage.class_key and coalesce(labels.confidence = 1, false) = lineage.is_upward
    union all
    select
        objects.image_key,
{% if rules.judges == "related" %}
        classes.class_key,
{% else %}
        objects.class_key,
{% endif %}
        {{ (rules.judges != "label_space") | literal }},
        true,
        true,
        null
    from placed_objects as objects
{% if rules.judges == "related" %}
    inner join (select label, class_key from input_classes) as classes on objects.subject_label = classes.label
    union all
    select objects.image_key, classes.class_key, true, true, true, null
    from placed_objects as objects
    inner join (select label, class_key from input_classes) as classes on objects.object_label = classes.label
{% else %}
    where objects.exclusion is null
{% endif %}
),

pairs as (
    select
        {{ pair_key("image_key", "class_key") }} as pair_key,
        min(image_key) as image_key,
        min(class_key) as class_key,
        coalesce(bool_or(is_present), false) as is_present,
        bool_or(has_box) as has_box,
        coalesce(bool_and(is_exhaustive), true) as is_exhaustive
    from statements
    group by pair_key
    having bool_or(is_verified)
)

select
    pairs.*,
{% if rules.judges == "label_space" %}
    {% for group in rules.ranges %}
    {{ "+ " if not loop.first }}if(
        classes.description_type = '{{ "category" if group.descriptions == "categories" else "free-form" }}'
        {{- " and pairs.has_box" if group.descriptions == "positive" }}
        {{- " and classes.words between %d and %d" % group.words if group.words }},
        {{ bits(rules.lanes(loop.index0)) }},
        0
    )
    {% endfor %}
        as open_lanes
from pairs
inner join scope_classes as classes on pairs.class_key = classes.class_key
{% else %}
    {{ bits(rules.lanes()) }} as open_lanes
from pairs
{% endif %}
