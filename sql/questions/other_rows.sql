-- other_rows: rows that another run computed, with this run's keys in `columns`: keys depend on the predictions, but
-- ids do not. A null stays, as does the class -1.
-- Grain: that of the rows.
-- Reads: `stored_images`, `stored_classes`, and the other run's tables
select given.*{% if columns %} replace ({% for name in columns %}if(given.{{ name }} < 0, -1, {{ name }}s.new) as {{ name }}{{ ", " if not loop.last }}{% endfor %}){% endif +%}
from read_parquet({{ file | literal }}, hive_partitioning = false) as given
{% for name in columns %}
    {% set table, key, id = ("images", "image_key", "image_id") if name == "image_key" else ("classes", "class_key", "label") %}
left join (
    select theirs.{{ key }} as old, ours.{{ key }} as new
    from {{ other[table] }} as theirs
    inner join stored_{{ table }} as ours on theirs.{{ id }} = ours.{{ id }}
) as {{ name }}s on given.{{ name }} = {{ name }}s.old
{% endfor %}
