-- AP is the area under the envelope. Ground truth without hits scores 0.
-- Grain: one row per (curve_key, group_key, track, threshold_index) with ground truth.
{% from "macros/exact.jinja" import exact_sum %}
{% set bits = 32 if ranking.resolution and rules.interpolation != "sampled" else 54 %}
{% set whole = rules.recall_points | length if rules.interpolation == "sampled" else "total" %}
with areas as (
    select
        line,
        max(found) as found,
        {{ exact_sum("best_precision * share", bits) }} as area
    from envelope
    group by line
)

select
    lanes.* exclude (target, threshold_index, line),
    lanes.threshold_index + {{ ranking.first_threshold }} as threshold_index,
    coalesce(areas.found, 0) as found,
{% if ranking.is_boosted %}
    least(coalesce(boosted.area, 0) / {{ whole }}, 1) as normalized_ap,
{% endif %}
    least(coalesce(areas.area, 0) / {{ whole }}, 1) as ap
from (
    select numbered_targets.*, range as threshold_index, target * 32 + range * 2 as line
    from numbered_targets
    cross join range({{ ranking.width }})
) as lanes
left join areas on lanes.line = areas.line
{% if ranking.is_boosted %}
left join areas as boosted on lanes.line + 1 = boosted.line
{% endif %}
