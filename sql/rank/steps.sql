-- Each curve as steps along recall. `reach` is where a step ends: in ground truth found, or in recall points passed.
-- Grain: one row per step of each curve.
{% from "macros/exact.jinja" import exact_mean %}
{% if rules.interpolation == "sampled" %}
    {% set points = rules.recall_points %}
with estimated as (
    select
        *,
        found / total as recall,
        (recall * {{ points | length - 1 }})::integer as nearest
    from precisions
)

select
    line,
    -- The points are the reference's own doubles, so the nearest one is looked up, not computed.
    nearest + ({{ points | literal }}[nearest + 1] <= recall)::integer as reach,
    max(found) as found,
    max(precision) as precision
from estimated
group by all
{% elif ranking.resolution %}
-- Long curves in a bounded number of steps. That is exact for short ones, and close enough to draw or to resample.
select
    line,
    max(found) as reach,
    max(found) as found,
    {{ exact_mean("precision") if rules.interpolation == "none" else "max(precision)" }} as precision
from precisions
group by line, ceil(found * ({{ ranking.resolution }} / total))::integer
{% else %}
select
    line,
    found as reach,
    found,
    precision
from precisions
{% endif %}
