-- background: the rows that only stand for an image with nothing in it, or the rest. A row that names a real class or
-- has a score is not one of them, so the row checks report its missing box.
-- Grain: that of the rows.
-- Reads: a staged source
{% set row = schema.ROW_COLUMNS[kind] %}
select
{% if wanted == "rest" %}
    * exclude ({{ row }}),
    ({{ row }} - {{ rows_before }})::integer as {{ schema.FILE_ROW_COLUMNS[kind] }}
{% else %}
    {{ "image_id" if kind == "objects" else row }}
{% endif %}
from {{ rows }}
where {{ "not " if wanted == "rest" }}(
{% if kind == "detections" %}
    score is null
{% else %}
    image_id is not null
{% endif %}
{% for name in box %}
    and ({{ name }} is null or isnan({{ name }}))
{% endfor %}
{% if has_class and kind == "objects" %}
    and lower(coalesce(label, 'nan')) in ('nan', 'none', 'background', '__background__', 'negative', 'no finding')
{% elif has_class %}
    and class_key is null and lower(coalesce(trim(written_label), '')) in ('', 'nan')
{% endif %}
)
{% if wanted == "rest" %}
order by {{ row }}
{% endif %}
