-- capped_tallies: the hits that are left under each lower cap, over all thresholds.
-- Grain: one row per `class_key`, `tally` and `range_index`.
-- Reads: `outcomes`
{% from "macros/figures.jinja" import hits_within, placed_hits %}
select
    class_key,
    unnest([{% for figure in scoring.recall_caps %}'hits in {{ figure.cap }}'{{ ", " if not loop.last }}{% endfor %}]) as tally,
    unnest({{ scoring.recall_caps | map(attribute="range") | list | literal }}) as range_index,
    unnest([
{% for figure in scoring.recall_caps %}
        {{ hits_within(figure.cap, matching.lanes(figure.range)) }}{{ "," if not loop.last }}
{% endfor %}
    ])::bigint as amount
from ({{ placed_hits("(from outcomes where exclusion is null)", scoring.recall_scope) }}) as hits
group by class_key
