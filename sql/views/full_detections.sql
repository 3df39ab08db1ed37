-- full_detections: `placed_detections` with the user's columns.
-- Internal.
{% with is_wide = true %}
{% include "views/placed_detections.sql" +%}
{% endwith %}
