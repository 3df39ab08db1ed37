-- pairs: by mask IoU, or IoA against a group or a crowd. Only masks whose extents allow a match are read.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `candidates`, `boxes`
{% from "geometry/mask/decoding.jinja" import shared %}
{% from "macros/areas.jinja" import overlap_of_areas %}
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
{% macro extent(start, length) -%}
greatest(least(detections.mask.{{ start }} + detections.mask.{{ length }}, boxes.mask.{{ start }} + boxes.mask.{{ length }}) - greatest(detections.mask.{{ start }}, boxes.mask.{{ start }}), 0)
{%- endmacro %}
{% set most_shared = "least(%s * %s, detections.mask.area, boxes.mask.area)" % (extent("x", "width"), extent("y", "height")) %}
with {{ entrants() }},

counted as materialized (
    select
        {{ pair_columns() }}, boxes.is_group, detections.mask.area, boxes.mask.area as box_area,
        {{ shared("detections", "boxes") }} as shared
    from entrants as detections
    inner join targets as boxes on detections.pair_key = boxes.pair_key
    where
{% if keeps_near_misses %}
        {{ most_shared }} > 0
{% else %}
        {{ overlap_of_areas(most_shared, "detections.mask.area", "boxes.mask.area", "boxes.is_group") }} >= {{ matching.least_overlaps[0] | literal }}
{% endif %}
),

compared as (select * exclude (is_group, area, box_area, shared), {{ overlap_of_areas("shared", "area", "box_area", "is_group") }} as overlap from counted)

{{ close_enough("compared") }}
