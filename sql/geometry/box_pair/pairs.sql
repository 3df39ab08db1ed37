-- pairs: for relationships, the smaller of the two IoUs; for phrases, the IoU of the boxes that enclose each pair.
-- The reference holds coordinates, sides, areas and their sum in 32 bits, and the rest in 64.
-- Grain: one row per `detection_id`, `box_id` and `open_lanes`.
-- Reads: `candidates`, `boxes`
{% from "geometry/box/shape.jinja" import shared_length %}
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
{% macro narrowed(table) %}
select
    * exclude (x_min, x_max, y_min, y_max, {{ schema.SECOND_BOX | join(", ") }}),
    {% for name in ("x_min", "x_max", "y_min", "y_max") %}
    {{ name }}::float as {{ name }}_1,
    given.{{ name }}_2::float as {{ name }}_2,
    {{ "least" if name.endswith("min") else "greatest" }}({{ name }}::float, given.{{ name }}_2::float) as {{ name }}_both{{ "," if not loop.last }}
    {% endfor %}
from {{ table }} as given
{% endmacro %}
{% macro area(table, suffix) -%}
({{ table }}.x_max{{ suffix }} - {{ table }}.x_min{{ suffix }}) * ({{ table }}.y_max{{ suffix }} - {{ table }}.y_min{{ suffix }})
{%- endmacro %}
with {{ entrants() }},

measured as (
    select
{% for suffix in ("_1", "_2", "_both") %}
        {{ shared_length("detections", "boxes", "x_min" ~ suffix, "x_max" ~ suffix, 0) }}::double
        * {{ shared_length("detections", "boxes", "y_min" ~ suffix, "y_max" ~ suffix, 0) }}::double as shared{{ suffix }},
        if(
            shared{{ suffix }} > 0,
            shared{{ suffix }} / (({{ area("detections", suffix) }} + {{ area("boxes", suffix) }})::double - shared{{ suffix }}),
            0
        ) as iou{{ suffix }},
{% endfor %}
        {{ pair_columns() }}
    from ({{ narrowed("entrants") }}) as detections
    inner join ({{ narrowed("targets") }}) as boxes using (pair_key, subject_label, object_label)
),

compared as materialized (
    select
        * exclude (shared_1, shared_2, shared_both, iou_1, iou_2, iou_both, open_lanes),
        unnest([{{ matching.lanes(0) }}, {{ matching.lanes(1) }}]) as open_lanes,
        unnest([least(iou_1, iou_2), iou_both]) as overlap
    from measured
)

{{ close_enough("compared") }}
