-- input_rows: a stretch of an input table as a folder holds it: our columns, then a run's results, then the user's
-- columns. Detections come in any order, and without their results.
-- Grain: that of the table.
-- Reads: an input table, its results, and the views of the user's columns
{% set key = schema.KEY_COLUMNS[kind] %}
{% set file_row = {"images": "image_id", "classes": "label"}.get(kind) or schema.FILE_ROW_COLUMNS.get(kind, key) %}
select
    given.{{ data.stored_columns(kind) | join(", given.") }}
{% if is_run and kind in ("images", "classes") %}
    , results.exclusion is null as is_evaluated
{% endif %}
{% for view, names in joins.items() %}
    {% for name in names %}
    , {{ view }}.{{ name | identifier }}
    {% endfor %}
{% endfor %}
from input_{{ kind }} as given
{% if is_run and kind in ("images", "classes") %}
left join scope_{{ kind }} as results using ({{ key }})
{% endif %}
{% for view in joins %}
left join (
    from {{ view }}{{ " where source_row between %d and %d" % (first, last) if kind in schema.ROW_COLUMNS and file_row not in data.table(kind).columns }}
) as {{ view }} on given.{{ file_row }} = {{ view }}.source_row
{% endfor %}
where given.{{ key }} between {{ first }} and {{ last }}
{% if kind == "detections" %}
    and given.scan_key between {{ first - 1 }} and {{ last }}
{% else %}
order by given.{{ key }}{{ ", given.ancestor_key" if kind == "ancestors" }}
{% endif %}
