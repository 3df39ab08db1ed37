-- rows_digest: an order-free hash of one source's detections.
-- Grain: one row.
-- Reads: a staged source
{% set source = part.source %}
{% set shapes = source.columns | reject("eq", "prediction_id") | list %}
select sum(hash(
    image_key, written_image, class_key, written_label, score
{% for name in schema.BOX_COLUMNS.get(source.box_format, ()) | list + shapes %}
    , {{ name }}
{% endfor %}
)) as digest
from {{ part.name }}
