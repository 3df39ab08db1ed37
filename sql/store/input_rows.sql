-- input_rows: a stretch of an input table as a folder holds it: our columns, then a run's results, then the user's
-- columns.
-- Grain: that of the table.
-- Reads: an input table, its results, and the views of the user's columns
{% from "macros/verdicts.jinja" import detection_verdict %}
{% set key = schema.KEY_COLUMNS[kind] %}
{% set file_row = {"images": "image_id", "classes": "label"}.get(kind) or schema.FILE_ROW_COLUMNS.get(kind, key) %}
select
    given.{{ data.stored_columns(kind) | join(", given.") }}
{% if matching and kind == "detections" %}
    , ({{ detection_verdict(matching.primary_lanes) }})::enum('tp', 'fp', 'ignored') as verdict
    , coalesce(results.reason::reason, {{ "unverified class" | reason }}) as reason
    , results.box_id, results.overlap, results.nearest_box_id, results.nearest_overlap
    {% for name in ("hit_lanes", "miss_lanes", "reached_lanes") %}
    , coalesce(results.{{ name }}, 0)::{{ matching.lanes_type }} as {{ name }}
    {% endfor %}
{% elif matching and kind in ("images", "classes") %}
    , results.exclusion is null as is_evaluated
{% endif %}
{% for view, names in joins.items() %}
    {% for name in names %}
    , {{ view }}.{{ name | identifier }}
    {% endfor %}
{% endfor %}
from input_{{ kind }} as given
{% if matching and kind in ("detections", "images", "classes") %}
left join (
    from {{ "verdicts" if kind == "detections" else "scope_" ~ kind }} where {{ key }} between {{ first }} and {{ last }}
) as results using ({{ key }})
{% endif %}
{% for view in joins %}
left join (
    from {{ view }}{{ " where source_row between %d and %d" % (first, last) if kind in schema.ROW_COLUMNS and file_row not in data.table(kind).columns }}
) as {{ view }} on given.{{ file_row }} = {{ view }}.source_row
{% endfor %}
where given.{{ key }} between {{ first }} and {{ last }}{{ " and given.scan_key between %d and %d" % (first - 1, last) if kind == "detections" }}
order by given.{{ key }}{{ ", given.ancestor_key" if kind == "ancestors" }}
