-- box_format: the same rows, with the four box values under the names that --box-format gives them.
-- Grain: that of the rows.
-- Reads: a source
select
    * exclude ({{ moves.values() | join(", ") }}),
{% for name, old in moves.items() %}
    given.{{ old }} as {{ name }}{{ "," if not loop.last }}
{% endfor %}
from ({{ rows }}) as given
