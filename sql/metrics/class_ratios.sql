-- class_curves: for a protocol that ranks nothing, each class's ratios. `ap` is the one that stands for the class.
-- Grain: one row per `class_key` that has a figure.
-- Reads: `tallies`
{% from "macros/ratios.jinja" import from_units, ratio %}
with counts as (
    select
        class_key,
{% for name, tally in {"boxes": "objects", "tp": "tp", "fp": "fp"}.items() %}
        coalesce(sum(amount) filter (where tally = '{{ tally }}'), 0)::double as {{ name }},
{% endfor %}
        {{ from_units("sum(amount) filter (where tally = 'lost overlap')") }} as lost
    from tallies
    group by class_key
)

select
    class_key, 0 as range_index, 0 as threshold_index, boxes as total, tp as found,
{% for measure in scoring.other_ratios %}
    {{ ratio(measure, scoring) }} as {{ measure }},
{% endfor %}
    {{ ratio("quality", scoring) }} as ap
from counts
where boxes > 0 or (fp > 0 and {{ scoring.counts_empty_classes | literal }})
