-- constant_rows: rows that Python parsed, given as one JSON list for each column.
-- Grain: one for each row given.
-- Reads: nothing
select
{% for name, type in columns.items() %}
    unnest(from_json({{ values[name] | literal }}, '["{{ type }}"]')) as {{ name | identifier }}{{ "," if not loop.last }}
{% endfor %}
