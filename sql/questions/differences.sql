-- differences: each run's figures less those of a reference: the first of two or, with `is_ranked`, each row's best. The
-- intervals are paired, and a difference is significant after Benjamini and Hochberg's correction over the table's rows.
-- Grain: one row per `run`, `group_key` and `row_class`.
-- Reads: `stored_boxes`, `stored_images`, `keyed_images`, ledgers
{% from "macros/slices.jinja" import same_row %}
{% from "macros/statistics.jinja" import normal_tail, t_as_normal, t_quantile %}
{% set figure_key, row_key = ["run", "group_key", "row_class"], ["group_key", "row_class"] %}
with entries as not materialized (
    {{ ledger }}
),

written as materialized (select * from entries where entry = 'figure'),

-- Under a ratio, a class without boxes has a row only in the runs that predict it.
figures as materialized (
    select * from written
    union all by name
    select runs.run, every_row.* exclude (run, ap)
    from (select * from written qualify run = min(run) over (partition by group_key, row_class)) as every_row
    cross join (select distinct run from written) as runs
    anti join written on runs.run = written.run and {{ same_row("every_row", "written", row_key) }}
),

pairs as materialized (
    select
{% for term in slice.terms %}
        first_run.{{ term.key }},
{% endfor %}
        b.run, b.group_key, b.row_class, first_run.images, first_run.boxes, first_run.classes,
        a.run as reference, a.ap as ap_a, b.ap as ap_b, b.ap - a.ap as difference
    from figures as b
    inner join (
        select * from figures
        qualify row_number() over (partition by group_key, row_class order by {{ "ap desc nulls last, " if is_ranked }}run) = 1
    ) as a on {{ same_row("a", "b", row_key) }}
    inner join (select * from figures where run = 0) as first_run on {{ same_row("first_run", "b", row_key) }}
    where {{ "true" if is_ranked else "b.run > 0" }}
)
{% if has_intervals %}
,

influences as not materialized (
    select
        sides.run, entries.group_key, entries.row_class, entry, class_key, image_key,
        if(sides.sign = 1, boxes, 0) as boxes, sides.sign * influence as influence
    from entries
    {% if is_ranked %}
    inner join (
        select run, group_key, row_class, unnest([run, reference]) as side, unnest([1, -1]) as sign from pairs where run != reference
    ) as sides on entries.run = sides.side and {{ same_row("entries", "sides", row_key) }}
    {% else %}
    inner join (values (1, 1, 1), (1, 0, -1)) as sides (run, side, sign) on entries.run = sides.side
    {% endif %}
    where entry != 'figure'
),

{% include "questions/variances.jinja" +%},

-- Where all clusters change alike they show no spread, yet few of them prove little.
tested as (
    select
        pairs.*,
        if(clusters >= {{ fewest_to_test }} and difference is not null, variances.freedom, null) as degrees,
        greatest(sqrt(variance), abs(difference) / clusters) as error,
        if(
            clusters >= {{ fewest }} or (pairs.row_class is not null and error > 0),
            {{ t_quantile("degrees") }} * error,
            null
        ) as margin,
        {{ t_as_normal("coalesce(difference / nullif(error, 0), 0)", "degrees") }} as z,
        least(2 * {{ normal_tail("z") }}, if(z is null, null, 1)) as p_value,
        {{ "pairs.row_class is null" if slice.selection.per_class else "false" }} as is_apart
    from pairs
    left join variances on {{ same_row("pairs", "variances", figure_key) }}
),

-- The best of several runs was picked from all their pairs, so each row stands for more than one test.
corrected as (
    select
        *,
        p_value * count(p_value) over family * {{ "(select count(distinct run) from figures) / 2" if is_ranked else 1 }}
        / count(p_value) over (family order by p_value) as raised_p
    from tested
    window family as (partition by is_apart)
)

select
    * exclude (degrees, error, margin, z, p_value, is_apart, raised_p),
    if(difference - margin < -1, -1, difference - margin) as low,
    if(difference + margin > 1, 1, difference + margin) as high,
    coalesce(p_value <= max(if(raised_p <= 0.05, p_value, null)) over (partition by is_apart), false) as is_significant
from corrected
{% else %}
select * from pairs
{% endif %}
