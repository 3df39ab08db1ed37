-- in_schema: a macro's body, tied to one run's views. A macro would otherwise look for them where it is called.
-- Grain: that of the macro.
-- Reads: the views in the run's schema
{% for name in views %}
{{ "with" if loop.first else "," }} {{ name }} as not materialized (from {{ home }}.{{ name }})
{% endfor %}
select * from (
{{ body }}
)
