-- coded_misses: the moves of the false positives, each with its code on the axes of geometry.
-- Grain: that of the moves.
-- Reads: the moves
{% from "macros/search.jinja" import coded, on_grid %}
{{ coded(axes, "image_key, class_key, %s as influence" % on_grid("moved"), ["boxes.image_key, boxes.class_key, boxes.influence as moved", "(%s) as boxes" % moves]) }}
