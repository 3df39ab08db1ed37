-- entries: the detections that are on a curve in some lane, with their order among equal scores.
-- Grain: one row per such detection.
{% from "macros/keys.jinja" import tie with context %}
select
    outcomes.class_key,
    classes.bucket,
    score,
{% if rules.has_class_figures %}
    {{ tie(rules.rank_ties, "outcomes") }} as class_tie,
{% endif %}
{% if rules.is_pooled %}
    {{ tie(rules.pool_ties, "outcomes") }} as pool_tie,
{% endif %}
{% if rules.weighs_groups %}
    is_group_hit,
{% endif %}
    hit_lanes,
    miss_lanes
from outcomes
inner join scope_classes as classes on outcomes.class_key = classes.class_key
where hit_lanes | miss_lanes != 0
