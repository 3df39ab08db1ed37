-- keyed: objects or labels with integer keys in place of their ids.
-- Grain: that of the table.
-- Reads: `staged_objects` or `staged_labels`
select
    * exclude (image_id, label, scan_key),
    enum_code(image_id::image_code)::integer as image_key,
    enum_code(label::class_code)::integer as class_key
from staged_{{ kind }}
