-- AP is the area under the envelope. Ground truth without hits scores 0.
-- Grain: one row per (curve_key, group_key, track, threshold_index) with ground truth.
{% from "macros/exact.jinja" import exact_sum %}
{% set bits = 32 if ranking.resolution and rules.interpolation != "sampled" else 54 %}
{% set whole = rules.recall_points | length if rules.interpolation == "sampled" else "total" %}
with areas as (
    select
        curve_key,
        group_key,
        track,
        threshold_index,
        min(found) as found,
{% if ranking.is_boosted %}
        {{ exact_sum("best_precision * share", bits, "is_boosted") }} as boosted_area,
{% endif %}
        {{ exact_sum("best_precision * share", bits, "not is_boosted") }} as area
    from envelope
    group by all
)

select
    lanes.* exclude (threshold_index),
    lanes.threshold_index + {{ ranking.first_threshold }} as threshold_index,
    coalesce(areas.found, 0) as found,
{% if ranking.is_boosted %}
    least(coalesce(boosted_area, area, 0) / {{ whole }}, 1) as normalized_ap,
{% endif %}
    least(coalesce(area, 0) / {{ whole }}, 1) as ap
from (select targets.*, range as threshold_index from targets cross join range({{ ranking.width }})) as lanes
left join areas using (curve_key, group_key, track, threshold_index)
