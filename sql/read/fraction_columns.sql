-- fraction_columns: for each of some columns, whether any of its values is a number that is not whole.
-- Grain: one row.
-- Reads: a table's first rows, as text
select
{% for index in columns %}
    bool_or(try_cast(c{{ index }} as double) % 1 != 0) as c{{ index }}{{ "," if not loop.last }}
{% endfor %}
from ({{ cells }}) as cells
