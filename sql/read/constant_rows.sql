-- Rows that Python parsed, given as one JSON list for each column.
select
{% for name, type in columns.items() %}
    unnest(from_json({{ values[name] | literal }}, '["{{ type }}"]')) as {{ name | identifier }}{{ "," if not loop.last }}
{% endfor %}
