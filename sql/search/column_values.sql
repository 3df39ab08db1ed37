-- column_values: what each of some columns holds: how many values, the commonest of them and, if they have an order,
-- the quantiles. Of many boxes it reads a sample.
-- Grain: one row per `place`.
-- Reads: `slice_boxes`, `keyed_images`, `keyed_classes`, `object_overlaps`
{% from "macros/slices.jinja" import in_scope %}
with given as materialized (
    select {% for column in columns %}({{ column.sql }}) as value_{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor +%}
{% if scope == "boxes" %}
    from {{ in_scope("slice_boxes", uses) }}
    where boxes.counted_lanes != 0 and hash(boxes.box_id) % {{ stride }} = 0
{% else %}
    from keyed_{{ scope }} as {{ scope }}
    where {{ scope }}.is_evaluated{{ " or images.object_count = 0" if is_change and scope == "images" }}
{% endif %}
)

{% for column in columns %}
    {% set value = "value_%d" % loop.index0 %}
{{ "union all" if not loop.first }}
select
    {{ loop.index0 }} as place,
    count(*) as distinct_values,
    count(*) filter (where value is null) > 0 as has_nulls,
    coalesce(bool_and({{ "value = round(value)" if column.is_number else "false" }}), false) as is_whole,
    coalesce(min_by(value::varchar, (-times, value::varchar), {{ most_values }}) filter (where value is not null and times >= {{ fewest }}), []) as commonest,
    {% if column.is_ordered %}
    coalesce((select quantile_disc({{ value }}, {{ quantiles | literal }})::varchar[] from given), []) as quantiles
    {% elif column.type == "VARCHAR" %}
    if(bool_and(regexp_full_match(value, {{ iso_date | literal }})), (select quantile_disc({{ value }}, {{ quantiles | literal }}) from given where {{ value }} like '____-%'), []) as quantiles
    {% else %}
    []::varchar[] as quantiles
    {% endif %}
from (select {{ value }} as value, count(*) as times from given group by all) as counted
{% endfor %}
