-- without_nan: a table's rows with NaN as a missing value, since in SQL it is greater than every number.
-- Grain: that of the table.
-- Reads: a table
select *
{% if hidden %}
    exclude ({{ hidden | map("identifier") | join(", ") }})
{% endif %}
{% if cleaned %}
    replace ({% for name, value in cleaned.items() %}{{ value }} as {{ name | identifier }}{{ ", " if not loop.last }}{% endfor %})
{% endif %}
from {{ rows }}
