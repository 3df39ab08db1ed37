-- loss_sums: losses by reason and image, added up by one of the two.
-- Grain: a row for each value of that.
-- Reads: the losses of each reason and image
{% from "macros/scoring.jinja" import exact_sum %}
select {{ key }}, {{ exact_sum("ap_loss", 61) }} as ap_loss, sum(boxes)::bigint as boxes, sum(detections)::bigint as detections
from ({{ losses }}) as losses
group by {{ key }}
order by ap_loss desc, {{ key }}
limit {{ most | literal }}
