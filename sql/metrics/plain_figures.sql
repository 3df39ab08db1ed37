-- plain_figures: what can be said of a detector without scores.
-- Grain: one row.
-- Reads: nothing
{% from "macros/figures.jinja" import f1, precision_and_recall %}
select {{ precision_and_recall(tp, fp, boxes) }}, {{ f1(tp, fp, boxes) }}
