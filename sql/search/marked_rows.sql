-- marked_rows: the rows of each image and class, summed by which of some conditions they meet. Each condition is a bit of `marks`.
-- An image without boxes has a row too.
-- Grain: one row per `image_key`, `class_key` and `marks`.
-- Reads: the coded images, classes and rows
{% macro marks(families) -%}
(0::bigint{% for condition in conditions %}{% if condition.axis.column.family in families %} + if({{ condition.axis.name }} between {{ condition.low }} and {{ condition.high }}, {{ 2 ** loop.index0 }}::bigint, 0){% endif %}{% endfor %})
{%- endmacro %}
select
    image_key,
    images.cluster,
    images.widening,
    class_key,
    images.marks | coalesce(given.marks, 0) as marks,
    coalesce(sum(influence), 0) as influence,
    coalesce(sum(own), 0) as own,
    coalesce(sum(weight), 0) as weight,
    coalesce(sum(boxes), 0)::bigint as boxes,
    coalesce(sum(missed), 0)::bigint as missed,
    coalesce(sum(missed_later), 0)::bigint as missed_later
from (select image_key, cluster, widening, {{ marks(["images"]) }} as marks from ({{ images }}) as coded) as images
left join (
    select image_key, class_key, influence, own, weight, boxes, missed, missed_later, {{ marks(["box", "geometry"]) }} | classes.marks as marks
    from ({{ rows }}) as coded
    inner join (select class_key, {{ marks(["classes"]) }} as marks from ({{ classes }}) as coded) as classes using (class_key)
) as given using (image_key)
group by 1, 2, 3, 4, 5
