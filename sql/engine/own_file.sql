-- own_file: the rows of a file that a user hands to a query.
-- Grain: that of the file.
-- Reads: the file
select * from read_{{ kind }}(
    {{ file | literal }},
{% if text_columns %}
    types = { {% for name in text_columns %}{{ name | literal }}: 'varchar'{{ ", " if not loop.last }}{% endfor %} },
{% endif %}
    hive_partitioning = false
)
