-- written_labels: the labels of the predictions that the scan left without a key.
-- Grain: one row per `label`.
-- Reads: `staged_detections`
{% from "macros/text.jinja" import clean_id %}
select distinct {{ clean_id("written_label") }} as label
from (select distinct written_label from staged_detections where written_label is not null) as strays
order by label
