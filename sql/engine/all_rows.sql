-- all_rows: a relation's rows.
-- Grain: that of the relation.
-- Reads: the relation
select *{{ " exclude (%s)" % without | join(", ") if without }} from {{ relation }}
{% if order %}
order by {{ order | join(", ") }}
{% endif %}
{% if limit is not none %}
limit {{ limit }} offset {{ offset }}
{% endif %}
