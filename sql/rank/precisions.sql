-- The precision at each hit, and the ground truth found so far.
-- Grain: one row per hit of each `line`, which is one integer for (target, threshold, is_boosted).
{% from "macros/weights.jinja" import weighted with context %}
{% set shift = 2 * ranking.width %}
{% if ranking.is_tagged %}
with tagged as (
    select
        curve_key,
        track,
        threshold_index,
        unnest(tags) >> {{ ranking.width }} as tag,
        (unnest(hits) >> {{ shift }}) - earlier_misses - unnest(range(1, len(hits) + 1)) as missed
    from hit_lists
),

-- The false positives above a hit never fall as the rank grows, so sorting by them restores the order.
grouped as (
    select
        target * 32 + threshold_index * 2 as line,
        min(total) as total,
    {% if ranking.is_boosted %}
        min(boost) as boost,
    {% endif %}
    {% if ranking.is_weighted %}
        list(found order by found) as found_so_far,
        list(missed order by found) as misses
    from (
        select
            *,
            {{ weighted("(sum(1 - (tag & 1)) over so_far)::double", "(sum(tag & 1) over so_far)::double") }} as found
        from tagged
        window so_far as (partition by curve_key, tag >> 1, track, threshold_index order by missed, tag rows unbounded preceding)
    ) as tagged
    {% else %}
        list(missed order by missed) as misses
    from tagged
    {% endif %}
    inner join numbered_targets as targets
        on tagged.curve_key = targets.curve_key and tagged.track = targets.track{{ " and tagged.tag >> 1 = targets.group_key" if ranking.is_grouped }}
    group by line
),

spread as (
    select
        line,
        total,
    {% if ranking.is_boosted %}
        boost,
    {% endif %}
        {{ "unnest(found_so_far)" if ranking.is_weighted else "unnest(range(1, len(misses) + 1))::double" }} as found,
        unnest(misses) as missed
    from grouped
)
{% else %}
with listed as (
    select
        target * 32 + threshold_index * 2 as line,
        total,
    {% if ranking.is_boosted %}
        boost,
    {% endif %}
        unnest(range(1, len(hits) + 1))::double as found,
        (unnest(hits) >> {{ shift }}) - earlier_misses as place
    from hit_lists
    inner join numbered_targets using (curve_key, track)
),

spread as (
    select *, place - found as missed from listed
)
{% endif %}

select
    total,
    found,
{% if ranking.is_boosted %}
    unnest([line, line + 1]) as line,
    unnest([found / (found + missed), found * boost / (found * boost + missed)]) as precision
{% else %}
    line,
    found / (found + missed) as precision
{% endif %}
from spread
