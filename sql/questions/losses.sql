-- losses: the groups that lose most first or, with a later run, those whose loss grew most. The changes add up to the
-- later figure less the earlier.
-- Grain: a row for each group.
-- Reads: each run's totals
{% set parts = ["missed", "false_positive", "loose"] %}
select
{% for name in names %}
    by_{{ loop.index0 }} as {{ name | identifier }},
{% endfor %}
{% if later %}
    coalesce(sum(ap_loss) filter (where sign = 1), 0) as ap_loss_a,
    coalesce(sum(ap_loss) filter (where sign = -1), 0) as ap_loss_b,
    sum(sign * ap_loss) as difference,
    {% for part in parts %}
    sum(sign * {{ part }}_loss) as {{ part }}_difference{{ "," if not loop.last }}
    {% endfor %}
from (
    select 1 as sign, * from ({{ totals }}) as earlier
    union all by name
    select -1 as sign, * from ({{ later }}) as later
) as totals
group by {{ range(1, names | length + 1) | join(", ") or "()" }}
order by difference{% for name in names %}, {{ loop.index }}{% endfor +%}
{% else %}
    ap_loss, {% for part in parts %}{{ part }}_loss, {% endfor %}boxes, detections
from ({{ totals }}) as totals
order by ap_loss desc{% for name in names %}, {{ loop.index }}{% endfor +%}
{% endif %}
