-- heat_map: a confusion matrix of a few classes, in which the rest are one. They are those named, or else those that are
-- confused most. Each has a `place`; after them come the rest, then the background.
-- Grain: one row per `true_place` and `predicted_place`.
-- Reads: a confusion matrix
with matrix as materialized ({{ matrix }}),

ends as (
    select
        unnest([true_label, predicted_label]) as label, unnest([true_name, predicted_name]) as name,
        if(true_label != predicted_label, count, 0) as confused, if(true_label is null, 0, count) as boxes
    from matrix
),

places as materialized (
    select label, name, row_number() over (order by sum(confused) desc, sum(boxes) desc, label) as place
    from ends
    where label is not null{{ " and (label in %s or name in %s)" % (named | literal, named | literal) if named }}
    group by label, name
    qualify place <= {{ most }}
),

cells as (
    select
{% for side in ("true", "predicted") %}
        coalesce({{ side }}_side.place, if({{ side }}_label is null, {{ most + 2 }}, {{ most + 1 }})) as {{ side }}_place,
        coalesce({{ side }}_side.name, if({{ side }}_label is null, '(background)', '(other classes)')) as {{ side }}_shown,
{% endfor %}
        sum(count)::bigint as count
    from matrix
{% for side in ("true", "predicted") %}
    left join places as {{ side }}_side on matrix.{{ side }}_label = {{ side }}_side.label
{% endfor %}
    group by all
)

select *, count / sum(count) over (partition by true_place) as share, (select count(distinct label) from ends) as classes
from cells
order by true_place, predicted_place
