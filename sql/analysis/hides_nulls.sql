{# Whether an expression gives a definite, wrong value when the box columns are null, as `coalesce` or `else` can. #}
{% from "macros/views.jinja" import geometry %}
with seen as (
{% for rows in ("(select *, box_id as place from slice_boxes)", "(select image_key, class_key, given.box_id as place, %s%s from slice_boxes as given)" % (geometry("given"), blanks)) %}
    {{ "union all" if not loop.first }}
    select boxes.place, {{ loop.first | literal }} as is_real, ({{ sql }}) as value
    from {{ rows }} as boxes
    inner join keyed_images as images using (image_key)
    inner join keyed_classes as classes using (class_key)
{% endfor %}
)

select count(*) > 0 as hides_nulls
from (from seen where is_real) as actual
inner join (from seen where not is_real) as blind using (place)
where blind.value is not null and blind.value is distinct from actual.value
