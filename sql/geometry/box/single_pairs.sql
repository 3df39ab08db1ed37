-- pairs: each detection with each box of its image and class that it touches, by IoU in 32-bit numbers. The order of the
-- operations is Ultralytics', since it decides the last bit.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `candidates`, `boxes`
{% from "geometry/box/shape.jinja" import may_intersect, shared_length %}
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
{% macro rounded(rows) -%}
(select * replace ({% for name in schema.BOUNDS[:4] %}{{ name }}::float as {{ name }}{{ ", " if not loop.last }}{% endfor %}) from {{ rows }})
{%- endmacro %}
{% macro area(row) %}({{ row }}.x_max - {{ row }}.x_min) * ({{ row }}.y_max - {{ row }}.y_min){% endmacro %}
{% set shared = "(%s * %s)" % (shared_length("detections", "boxes", "x_min", "x_max", 0), shared_length("detections", "boxes", "y_min", "y_max", 0)) %}
with {{ entrants() }},

compared as (
    select
        {{ pair_columns() }},
        if({{ shared }} > 0, {{ shared }} / ((({{ area("boxes") }} + {{ area("detections") }}) - {{ shared }}) + 1e-7::float), 0)::double as overlap
    from {{ rounded("entrants") }} as detections
    inner join {{ rounded("targets") }} as boxes on detections.pair_key = boxes.pair_key and {{ may_intersect("detections", "boxes", 0) }}
    -- Without this, DuckDB would compute the overlap inside the join, and then again.
    offset 0
)

{{ close_enough("compared") }}
