-- ledgers: the ledgers of one or several runs, numbered from 0.
-- Grain: a row for each entry of each.
-- Reads: the ledgers
select 0 as run, * from ({{ own }}) as own
{% for other in others %}
union all by name
select {{ loop.index }} as run, * from ({{ other }}) as other
{% endfor %}
