-- For each curve and lane, a list of its hits, each packed with its rank on that curve (plus `earlier_misses`).
-- Grain: one row per (curve_key, track, threshold_index).
-- An entry is packed as: plain false positives so far, a bit for each threshold at which it is a hit, and a bit for
-- each at which it is on the curve. Filtering a list and taking the index then counts without another window.
{% set width = ranking.width %}
{% set all_bits = 2 ** width - 1 %}
with packed as (
    select
        curve_key,
        place,
{% if ranking.is_tagged %}
        {{ "group_key::bigint" if ranking.is_grouped else "0::bigint" }} * 2{{ " + is_group_hit::integer" if ranking.is_weighted }} as tag,
{% endif %}
        unnest(range({{ ranking.tracks | length }})) as track,
        unnest([
{% for track in ranking.tracks %}
            {% set on_curve = "((hit_lanes | miss_lanes) >> %d & %d)" % (track.shift, all_bits) %}
            case
                when hit_lanes | miss_lanes = 0 or ({{ on_curve }} != 0{{ " and resamples >> %d & 1 = 1" % track.resample if track.resample is not none }})
                    then ((misses_{{ loop.index0 // 2 }} >> {{ 31 * (loop.index0 % 2) }} & 2147483647) << {{ 2 * width }})
                        + ((hit_lanes >> {{ track.shift }} & {{ all_bits }}) << {{ width }}) + {{ on_curve }}
            end{{ "," if not loop.last }}
{% endfor %}
        ]) as entry
    from counted
),

tracks as (
    select
        curve_key,
        track,
        min(entry) >> {{ 2 * width }} as earlier_misses,
{% if ranking.is_tagged %}
        list((coalesce(tag, 0) << {{ width }}) + (entry >> {{ width }} & {{ all_bits }}) order by place) as tags,
{% endif %}
        list(entry order by place) as entries
    from packed
    where entry is not null
    group by curve_key, track
),

lanes as (
    select
        tracks.*,
        thresholds.range as threshold_index,
        1::bigint << thresholds.range as curve_bit,
        1::bigint << (thresholds.range + {{ width }}) as hit_bit
    from tracks
    cross join range({{ width }}) as thresholds
)

select
    curve_key,
    track,
    threshold_index,
{% if ranking.is_tagged %}
    list_filter(tags, lambda tag: tag & curve_bit != 0) as tags,
{% endif %}
    earlier_misses,
    list_filter(
        list_transform(
            list_filter(entries, lambda entry: entry & curve_bit != 0), -- noqa: PRS
            lambda entry, listed: entry + (listed << {{ 2 * width }})
        ),
        lambda entry: entry & hit_bit != 0
    ) as hits
from lanes
