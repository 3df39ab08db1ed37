-- intervals: the figures of a ledger, with their 95% intervals. A mean has Student's, and a class Wilson's, for as many
-- trials as give its variance. Near 0 or 1 a variance says little, so the trials are at most a few for each box.
-- Grain: one row per `run`, `group_key` and `row_class`.
-- Reads: `stored_boxes`, `stored_images`, `keyed_images`, a ledger
{% from "macros/slices.jinja" import same_row %}
{% from "macros/statistics.jinja" import t_quantile, wilson %}
{% set figure_key = ["run", "group_key", "row_class", "is_normalized"] %}
with influences as materialized (
    {{ ledger }}
),

{% include "questions/variances.jinja" +%},

with_trials as (
    select
        variances.*,
        if(variances.is_normalized, figures.normalized_ap, figures.ap) as value,
        variance < 1e-24 or value not between 1e-12 and 1 - 1e-12 as shows_no_spread,
        if(clusters <= 2, clusters * {{ lone_trials | literal }}, null) as lone_trials,
        case
            when shows_no_spread then coalesce(lone_trials, clusters)
            when variances.row_class is null then 6 * distinct_boxes
            else least(value * (1 - value) / variance, 2 * distinct_boxes, lone_trials)
        end as trials,
        if(variances.row_class is null, {{ t_quantile("nullif(freedom, 0)") }} * sqrt(variance), 0) as margin
    from variances
    inner join (select * from influences where entry = 'figure') as figures on {{ same_row("variances", "figures", figure_key[:3]) }}
    where value is not null and (variances.row_class is not null or clusters >= {{ fewest }})
),

bounds as materialized (
    select
        {{ figure_key | join(", ") }},
        greatest(least(value - margin, {{ wilson("value", "trials", "-") }}), 0) as low,
        least(greatest(value + margin, {{ wilson("value", "trials", "+") }}), 1) as high
    from with_trials
)

select
    figures.* exclude (entry, class_key, image_key, is_normalized, influence),
    plain.low as ap_low,
    plain.high as ap_high,
    coalesce(normalized.low, plain.low) as normalized_ap_low,
    coalesce(normalized.high, plain.high) as normalized_ap_high
from influences as figures
left join (select * from bounds where not is_normalized) as plain on {{ same_row("figures", "plain", figure_key[:3]) }}
left join (select * from bounds where is_normalized) as normalized on {{ same_row("figures", "normalized", figure_key[:3]) }}
where figures.entry = 'figure'
