-- sorted: a step's rows in order; with a `span`, only those whose first key lies in it.
-- Grain: that of the step.
-- Reads: the step
select * from ({{ rows }}) as unsorted
{% if span %}
where {{ order[0] }} between {{ span | join(" and ") }}
{% endif %}
order by {{ order | join(", ") }}
