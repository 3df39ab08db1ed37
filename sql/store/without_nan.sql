-- A table's rows with NaN as a missing value, since in SQL it is greater than every number.
select *
{% if hidden %}
    exclude ({{ hidden | map("identifier") | join(", ") }})
{% endif %}
{% if floats %}
    replace ({% for name in floats | map("identifier") %}if(isnan({{ name }}), null, {{ name }}) as {{ name }}{{ ", " if not loop.last }}{% endfor %})
{% endif %}
from {{ rows }}
