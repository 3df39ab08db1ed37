-- object_overlaps: The highest IoU of each object's box with that of another object in its image, if any touches it.
-- Grain: one row per `object_id`.
-- Reads: `placed_objects`
-- Access: internal
{% import "geometry/box/shape.jinja" as shape %}
with things as materialized (select object_id, image_key, {{ schema.BOUNDS | join(", ") }} from placed_objects)

select own.object_id, max({{ shape.overlap("own", "other", protocol.geometry.edge) }}) as neighbour_overlap
from things as own
inner join things as other
    on own.image_key = other.image_key and own.object_id != other.object_id and {{ shape.may_intersect("own", "other", protocol.geometry.edge) }}
group by own.object_id
