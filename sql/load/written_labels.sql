-- The labels of the predictions that the scan left without a key.
{% from "macros/text.jinja" import clean_id %}
select distinct {{ clean_id("written_label") }} as label
from (select distinct written_label from staged_detections where written_label is not null) as strays
order by label
