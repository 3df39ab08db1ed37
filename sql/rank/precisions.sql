-- The precision at each hit.
-- Grain: one row per (curve_key, group_key, track, threshold_index, is_boosted) that has ground truth and hits.
{% if ranking.is_tagged %}
with hits as (
    select
        curve_key,
        track,
        threshold_index,
        unnest(tags) >> {{ ranking.width }} as tag,
        unnest(misses) as misses
    from hit_lists
),

    {% if ranking.is_weighted %}
weighed as (
    select
        *,
        if(tag & 1 = 1, {{ rules.group_weight | literal }}, 1) as weight,
        (sum(1 - (tag & 1)) over so_far)::double + (sum(tag & 1) over so_far)::double * {{ rules.group_weight | literal }} as found
    from hits
    window so_far as (partition by curve_key, tag >> 1, track, threshold_index order by misses, tag rows unbounded preceding)
),
    {% endif %}

-- The false positives above a hit never fall as the rank grows, so sorting by them restores the order.
grouped as (
    select
        curve_key,
    {% if ranking.is_grouped %}
        tag >> 1 as group_key,
    {% endif %}
        track,
        threshold_index,
    {% if ranking.is_weighted %}
        list(weight order by found) as weights,
        list(found order by found) as found_so_far,
        list(misses order by found) as misses
    from weighed
    {% else %}
        list(misses order by misses) as misses
    from hits
    {% endif %}
    group by all
)
{% else %}
with grouped as (
    select * from hit_lists
)
{% endif %}

{% set found = "found_so_far[hits]" if ranking.is_weighted else "hits::double" %}
{% set boosted = "(%s * if(is_boosted, boost, 1))" % found if ranking.is_boosted else found %}
select
    curve_key,
    group_key,
    track,
    threshold_index,
    {{ "is_boosted" if ranking.is_boosted else "false as is_boosted" }},
    total,
{% if ranking.is_weighted %}
    weights,
{% endif %}
    {{ "found_so_far[-1]" if ranking.is_weighted else "len(misses)::double" }} as found,
    list_transform(misses, lambda missed, hits: {{ boosted }} / ({{ boosted }} + missed)) as precisions
from grouped
inner join targets using (curve_key, {{ "group_key, " if ranking.is_grouped }}track)
{% if ranking.is_boosted %}
cross join (values (false), (true)) as variants (is_boosted)
{% endif %}
where len(misses) > 0{{ " and (boost != 1 or not is_boosted)" if ranking.is_boosted }}
