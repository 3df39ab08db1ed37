-- part_values: how many combinations of values the known and the unknown parts of a slice take among the boxes.
-- Grain: one row.
-- Reads: `object_overlaps`,
-- `slice_boxes`, `keyed_images`, `keyed_classes`
{% from "macros/slices.jinja" import in_scope %}
select
    count(distinct hash({{ separated.known | join(", ", "sql") }})) as known,
    count(distinct hash({{ separated.unknown | join(", ", "sql") }})) as unknown
from {{ in_scope("slice_boxes", uses) }}
where boxes.counted_lanes != 0
