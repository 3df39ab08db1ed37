-- verified: the descriptions that are asked of each image. Each is open in the lanes of the groups that it is in.
-- Grain: one row per `pair_key`.
-- Reads: the task's labels, `part_images`, `scope_classes`, `boxes`
{% from "macros/scoring.jinja" import packed %}
with asked as (
    select distinct {{ packed(pair_key, "labels.") }} as pair_key, image_key, class_key, description_type, words
    from {{ labels }} as labels
    semi join (from part_images where exclusion is null) as images using (image_key)
    inner join (from scope_classes where exclusion is null) as classes using (class_key)
    where confidence is not null
)

select
    pair_key,
    image_key,
    class_key,
    present.pair_key is not null as is_present,
    is_present as has_box,
    true as is_exhaustive,
{% for group in matching.ranges %}
    {{ "+ " if not loop.first }}if(
        description_type = '{{ "category" if group.descriptions == "categories" else "free-form" }}'
        {{- " and is_present" if group.descriptions == "positive" }}
        {{- " and words between %d and %d" % group.words if group.words }},
        {{ matching.lanes(loop.index0) }}::bigint,
        0
    )
{% endfor %}
        as open_lanes
from asked
left join (select distinct pair_key from boxes where exclusion is null) as present using (pair_key)
