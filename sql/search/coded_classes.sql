-- coded_classes: each class's code on each of the classes' axes.
-- Grain: one row per `class_key`.
-- Reads: `keyed_classes`
{% from "macros/search.jinja" import coded %}
{{ coded(axes, "class_key", ["classes.class_key", "keyed_classes as classes"]) }}
