-- object_overlaps: The highest IoU of each object with another in its image, if any touches it.
-- Grain: one row per `object_id`.
-- Reads: `placed_objects`
-- Access: internal
{% from "geometry/box/shape.jinja" import may_intersect %}
{% set geometry = protocol.geometry %}
{# A geometry that compares only predictions with objects leaves this to the bounds. #}
{% import "geometry/box/shape.jinja" if geometry.predicted_columns else geometry.shape_macros as shape %}
with things as materialized (
    select object_id, image_key, {{ (schema.BOUNDS + geometry.measured_columns("objects")) | join(", ") }} from placed_objects
),

touching as (
{% call shape.compared("own.object_id", "own", "other", geometry.edge) %}
    from things as own
    inner join things as other
        on own.image_key = other.image_key and own.object_id != other.object_id and {{ may_intersect("own", "other", geometry.edge) }}
{% endcall +%}
)

select object_id, max(overlap) as neighbour_overlap from touching group by object_id
