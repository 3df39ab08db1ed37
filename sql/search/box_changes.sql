-- box_changes: the moves of the boxes in a later run, less those in the earlier. A box also takes its part of the change
-- of its class's figure. Runs number their boxes differently, so one is known by its image, class and object.
-- Grain: a row for each box.
-- Reads: each run's moves
{% from "macros/scoring.jinja" import exact_sum %}
select
    image_key, class_key, min(box_id) as box_id, count(box_id)::integer as boxes, sum(missed)::integer as missed, sum(missed_later)::integer as missed_later,
    {{ exact_sum("sign * (influence + credit)", 56) }} as influence, {{ exact_sum("sign * (own + credit)", 56) }} as own, {{ exact_sum("weight") }} as weight
from (
    select *, -1 as sign from ({{ earlier }}) as earlier
    union all by name
    select image_key, class_key, object_row, influence, own, credit, missed as missed_later, 1 as sign from ({{ later }}) as later
) as both_runs
group by image_key, class_key, object_row
