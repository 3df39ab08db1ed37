-- curve_paths: each class's curve as the corners of an SVG path, 100 units square.
-- Grain: one row per `label`.
-- Reads: the curves
with points as (
    select label, round(recall * 100)::integer as x, round((1 - precision) * 100)::integer as y
    from ({{ curves }}) as curves
)

select label, 'M0 ' || min(y) || string_agg('V' || y || 'H' || x, '' order by y) || 'V100' as path
from (select label, y, max(x) as x from points group by label, y) as corners
group by label
order by label
