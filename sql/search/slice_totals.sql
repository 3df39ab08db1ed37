-- slice_totals: the counts and the effect of one slice. A slice of images counts those without boxes too.
-- Grain: one row.
-- Reads: the coded images, classes and rows
{% from "macros/search.jinja" import meets, with_read_codes %}
select
{% if is_by_image %}
    (select count(*) from ({{ images }}) as images where {{ meets(slice) }}) as images,
{% else %}
    count(distinct image_key) filter (where boxes > 0) as images,
{% endif %}
    sum(boxes)::bigint as boxes, sum(weight) as weight, sum({{ value }}) as effect,
    coalesce(sum(missed), 0)::bigint as missed, coalesce(sum(missed_later), 0)::bigint as missed_later
from {{ with_read_codes(rows, images, classes, slice) }}
where {{ meets(slice) }}
