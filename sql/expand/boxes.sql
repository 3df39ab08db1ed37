-- boxes: what detections are matched against.
-- Grain: one row per box_id. A box is matched in `open_lanes` and adds to N in `counted_lanes`; one that `absorbs`
-- takes any number of detections.
{% from "macros/keys.jinja" import pair_key with context %}
{% from "macros/lanes.jinja" import bits, size_lanes with context %}
{% set group = "group" | reason %}
with objects as (
{% if rules.similarity == "label" %}
    -- The things to find are the labels that are present.
    select
        pair_key::bigint + 1 as box_id,
        null::integer as object_row,
        image_key,
        class_key,
        false as is_copy,
        null::reason as kind,
        null::reason as exclusion
    from verified
    where is_present
{% else %}
    select * from {{ objects }}
{% endif %}
),

opened as (
    select
        objects.* exclude (exclusion),
        {{ pair_key("objects.image_key", "objects.class_key") }} as pair_key,
{% if rules.judges == "label_space" %}
        verified.open_lanes,
        coalesce(objects.exclusion, if(verified.pair_key is null, {{ "outside the label space" | reason }}, null)) as exclusion
    from objects
    left join verified on {{ pair_key("objects.image_key", "objects.class_key") }} = verified.pair_key
{% else %}
        objects.exclusion
    from objects
{% endif %}
)

select
    box_id,
    object_row,
    pair_key,
    image_key,
    class_key,
    is_copy,
    kind,
    exclusion,
{% for name in rules.compared_columns %}
    {{ name }},
{% endfor %}
{% if rules.judges == "label_space" %}
    open_lanes,
{% endif %}
    coalesce(kind in ({{ group }}, {{ "crowd" | reason }}, {{ "difficult" | reason }}), false) as absorbs,
    coalesce(kind in ({{ group }}, {{ "crowd" | reason }}), false) as is_group,
    -- Its position in the protocol's stages.
    ({{ "is_group::tinyint" if "group" in rules.stages else "0" }}{{ " + if(has_mask, 0, 2)" if rules.joins_masks }})::tinyint as stage,
    case
        when exclusion is null and (kind is null{{ " or (kind = " ~ group ~ " and stage = 1)" if rules.group_weight }})
            then {{ size_lanes("size") }}{{ " & open_lanes" if rules.judges == "label_space" }}
        else {{ bits(0) }}
    end::{{ rules.lanes_type }} as counted_lanes
from opened
