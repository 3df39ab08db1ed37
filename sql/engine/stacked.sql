-- stacked: the rows of several queries, with columns matched by name.
-- Grain: that of the queries.
-- Reads: the queries
{% for part in parts %}
{{ "union all by name" if not loop.first }}
({{ part }})
{% endfor %}
