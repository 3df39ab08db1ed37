-- slice_totals: the counts and the effect of one slice, which is given as the bits of its conditions.
-- Grain: one row.
-- Reads: the marked rows
select
    count(distinct image_key) filter (where boxes > 0 or {{ is_by_image | literal }}) as images,
    sum(boxes)::bigint as boxes, sum(weight) as weight, sum({{ value }}) as effect, sum(missed)::bigint as missed, sum(missed_later)::bigint as missed_later
from ({{ rows }}) as marked
where marks & {{ slice }} = {{ slice }}
