-- One sort of all entries. Most are plain false positives, which matter only as a count between the others.
-- Grain: one row per entry that is not plain, and one that starts each curve. `misses_<i>` packs two tracks' counts.
{% from "macros/order.jinja" import follows, out_of_order, with_row_above %}
{% set order = ["curve_key", "-score", "tie"] %}
{% set type = "tinyint" if ranking.lanes < 2 ** 7 else "smallint" if ranking.lanes < 2 ** 15 else "bigint" %}
{% set lanes = ranking.lanes ~ "::" ~ type %}
with ordered as (
    select * replace (hit_lanes::bigint as hit_lanes, miss_lanes::bigint as miss_lanes)
    from (
        select * replace ((hit_lanes & {{ lanes }})::{{ type }} as hit_lanes, (miss_lanes & {{ lanes }})::{{ type }} as miss_lanes)
        from entries
        where (hit_lanes | miss_lanes) & {{ lanes }} != 0{{ " and curve_key %% %d = %d" % curve_pass if curve_pass is defined }}
        union all by name
        select distinct
            curve_key,
            'infinity'::double as score,
            0::{{ type }} as hit_lanes,
            0::{{ type }} as miss_lanes
        from numbered_targets
        order by curve_key, score desc, tie
    ) as with_starts
),

marked as (
    select
        *,
        -- Plain: in each range, a false positive at every threshold or at none.
        hit_lanes = 0 and miss_lanes != 0
        and miss_lanes = (miss_lanes & {{ ranking.first_lanes }}::bigint) * {{ 2 ** ranking.width - 1 }} as is_plain
    from ordered
)

{% set is_single = ranking.tracks | length == 1 and not ranking.resamples %}
select
    * exclude (score, tie, above_curve_key, above_score, above_tie)
{% if is_single %}
    , place - row_number() over () as misses_0
{% endif %}
from (
    select
        *,
{% for tracks in ranking.tracks | batch(2) if not is_single %}
        (sum(if(
            is_plain,
    {% for track in tracks %}
            {{ "+ " if not loop.first }}(((miss_lanes >> {{ track.shift }}){{ " & (resamples >> %d)" % track.resample if track.resample is not none }} & 1) << {{ 31 * loop.index0 }})
    {% endfor %},
            0
        )) over (rows unbounded preceding))::bigint as misses_{{ loop.index0 }}, -- noqa: PRS
{% endfor %}
        {{ with_row_above(order) }},
        row_number() over () as place
    from marked
) as numbered
where if({{ follows(order) }}, not is_plain, {{ out_of_order() }})
