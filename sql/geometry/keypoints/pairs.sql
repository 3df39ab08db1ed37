-- pairs: by object keypoint similarity: the mean, over the object's flagged points, of a Gaussian of the distance.
-- An object with no flagged point is compared, on all points, with a rectangle three times its size.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `candidates`, `boxes`
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
{% set points, axes = range(geometry.sigmas | length), {"x": "width", "y": "height"} %}
{# A column for each coordinate is four times as fast as a list. #}
{% macro coordinates(axis) %}{% for point in points %}{{ ", " if point }}{{ axis }}{{ point }}{% endfor %}{% endmacro %}
{% macro distance(axis, point) -%}
if(flagged > 0, detections.{{ axis }}{{ point }} - boxes.{{ axis }}{{ point }}, greatest(boxes.{{ axis }}_low - detections.{{ axis }}{{ point }}, detections.{{ axis }}{{ point }} - boxes.{{ axis }}_high, 0))
{%- endmacro %}
with {{ entrants() }},

skeletons as (
    select *, least({{ coordinates("x") }}) as x_low, greatest({{ coordinates("x") }}) as x_high, least({{ coordinates("y") }}) as y_low, greatest({{ coordinates("y") }}) as y_high
    from (
        select * exclude (keypoints){% for point in points %}, keypoints[{{ 3 * point + 1 }}] as x{{ point }}, keypoints[{{ 3 * point + 2 }}] as y{{ point }}{% endfor +%}
        from entrants
    ) as given
),

-- A point that is not flagged is null.
objects as (
    select
        *,
        len(list_filter([{{ coordinates("x") }}], lambda x: x is not null)) as flagged,
{% for axis, side in axes.items() %}
        coalesce(least({{ coordinates(axis) }}), {{ axis }}_min - {{ side }}) as {{ axis }}_low,
        coalesce(greatest({{ coordinates(axis) }}), {{ axis }}_min + {{ side }} * 2) as {{ axis }}_high,
{% endfor %}
        size + {{ (2.0 ** -52) | literal }} as scale,
        -- From further away than this, not even the most tolerant point reaches the lowest threshold.
        sqrt(abs(scale) * {{ (2.001 * geometry.variances | max) | literal }} * -ln({{ (matching.least_overlaps[0] * 0.999) | literal }})) as reach
    from (
        select
            * exclude (keypoints)
{% for point in points %}
            , if(keypoints[{{ 3 * point + 3 }}] > 0, keypoints[{{ 3 * point + 1 }}], null) as x{{ point }}, if(keypoints[{{ 3 * point + 3 }}] > 0, keypoints[{{ 3 * point + 2 }}], null) as y{{ point }}
{% endfor %}
        from targets
    ) as given
),

distances as (
    select
        {{ pair_columns() }}, flagged, scale
{% for point in points %}
        , {{ distance("x", point) }} as x{{ point }}, {{ distance("y", point) }} as y{{ point }}
{% endfor %}
    from skeletons as detections
    inner join objects as boxes on detections.pair_key = boxes.pair_key
{% for axis in axes if not keeps_near_misses %}
        and detections.{{ axis }}_low <= boxes.{{ axis }}_high + reach and detections.{{ axis }}_high >= boxes.{{ axis }}_low - reach
{% endfor %}
),

-- A product would be quicker than pow, but its last bit can differ, and `verify` compares stored overlaps exactly.
compared as (
    select
        * exclude (flagged, scale, {{ coordinates("x") }}, {{ coordinates("y") }}),
        list_sum([
{% for point in points %}
            {{ ", " if point }}exp((pow(x{{ point }}, 2) + pow(y{{ point }}, 2)) / {{ (-2 * geometry.variances[point]) | literal }} / scale)
{% endfor %}
        ]) / if(flagged = 0, {{ points | length }}, flagged) as overlap
    from distances
    -- Without this, DuckDB would compute the overlap inside the join, and then again.
    offset 0
)

{{ close_enough("compared") }}
