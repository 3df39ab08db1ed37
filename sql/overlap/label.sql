-- An image label is simply right if it is present.
{% from "macros/pairs.jinja" import open_lanes, pair_columns with context %}
select
    {{ pair_columns() }},
    {{ open_lanes() }},
    1::double as overlap
from entrants as detections
inner join {{ targets }} as boxes on detections.pair_key = boxes.pair_key
