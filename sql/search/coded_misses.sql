-- coded_misses: the false positives, each with its code on the axes of geometry. With a later run, they are that run's,
-- and this one's with their influence reversed.
-- Grain: that of the moves.
-- Reads: each run's moves
{% from "macros/search.jinja" import coded, on_grid %}
with moves as (
{% if later %}
    select * replace (-influence as influence) from ({{ moves }}) as earlier
    union all by name
    select * replace (coalesce(image_key, -1) as image_key) from ({{ later }}) as later
{% else %}
    {{ moves }}
{% endif %}
)

{{ coded(axes, "image_key, class_key, %s as influence" % on_grid("moved"), ["boxes.image_key, boxes.class_key, boxes.influence as moved", "moves as boxes"]) }}
