-- all_parts: the staged sources of one table together, without the user's own columns. `scan_key` is a
-- row's number less 1, in a form by which a scan can skip blocks.
-- Grain: a row for each row of each source.
-- Reads: the staged sources
{% set ids = {"image_key": "integer", "class_key": "integer", "written_image": "varchar", "written_label": "varchar"}
    if kind == "detections" else {"image_id": "varchar", "label": "varchar"} %}
{% set values = {"detections": ["score"], "labels": ["confidence"]}.get(kind, []) %}
{% set ends = namespace(rows=0) %}
{% for part in parts if part.rows %}
{{ "union all" if not loop.first }}
select
    {% for name in table.columns %}
        {% if name == schema.FILE_ROW_COLUMNS.get(kind) %}
    {{ part.file_row }} as {{ name }},
        {% else %}
    {{ name if name in part.source.columns else "null" }}::{{ schema.OPTIONAL_COLUMNS[kind][name] }} as {{ name }},
        {% endif %}
    {% endfor %}
    {% for name in ids | list + values + table.box_columns | list %}
    {{ name }},
    {% endfor %}
    {{ schema.ROW_COLUMNS[kind] }},
    file_row_number + {{ ends.rows }} as scan_key
from {{ part.name }}
{% set ends.rows = ends.rows + part.rows %}
{% else %}
select
    {% for name in table.columns %}
    null::{{ schema.OPTIONAL_COLUMNS[kind][name] }} as {{ name }},
    {% endfor %}
    {% for name in ids | list + values + table.box_columns | list %}
    null::{{ ids.get(name, "double") }} as {{ name }},
    {% endfor %}
    null::integer as {{ schema.ROW_COLUMNS[kind] }},
    null::bigint as scan_key
limit 0
{% endfor %}
