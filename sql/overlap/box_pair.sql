-- Relationships: the smaller of the two IoUs. Phrases: the IoU of the boxes that enclose each pair.
-- The reference holds coordinates, sides, areas and their sum in 32 bits, and the rest in 64.
{% from "macros/geometry.jinja" import shared_length with context %}
{% from "macros/lanes.jinja" import bits with context %}
{% from "macros/pairs.jinja" import pair_columns with context %}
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
with measured as (
    select
{% for suffix in ("_1", "_2", "_both") %}
        {{ shared_length("detections", "boxes", "x", suffix) }}::double
        * {{ shared_length("detections", "boxes", "y", suffix) }}::double as shared{{ suffix }},
        if(
            shared{{ suffix }} > 0,
            shared{{ suffix }} / (({{ area("detections", suffix) }} + {{ area("boxes", suffix) }})::double - shared{{ suffix }}),
            0
        ) as iou{{ suffix }},
{% endfor %}
        {{ pair_columns() }}
    from ({{ narrowed("entrants") }}) as detections
    inner join ({{ narrowed(targets) }}) as boxes using (pair_key, subject_label, object_label)
)

select
    * exclude (shared_1, shared_2, shared_both, iou_1, iou_2, iou_both),
    unnest([{{ bits(rules.lanes(0)) }}, {{ bits(rules.lanes(1)) }}]) as open_lanes,
    unnest([least(iou_1, iou_2), iou_both]) as overlap
from measured
