-- Interpolation: each step takes the highest precision at its recall or beyond.
-- Grain: that of `steps`.
select
    *,
{% if rules.interpolation == "none" %}
    step_precision as best_precision
{% else %}
    max(step_precision) over (
        partition by curve_key{{ ", group_key" if ranking.is_grouped }}{{ ", is_boosted" if ranking.is_boosted }}{{ ", track" if ranking.tracks | length > 1 }}{{ ", threshold_index" if ranking.width > 1 }}
        order by step desc
        rows unbounded preceding
    ) as best_precision
{% endif %}
from steps
