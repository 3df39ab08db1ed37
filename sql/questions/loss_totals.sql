-- loss_totals: the losses of each group. Its three parts add up to its `ap_loss`.
-- Grain: a row for each group.
-- Reads: `keyed_images`, `keyed_classes`, `object_overlaps`, the rows' losses
{% from "macros/scoring.jinja" import exact_sum %}
{% from "macros/slices.jinja" import in_scope %}
select
    *,
    missed_loss + false_positive_loss + loose_loss as ap_loss
from (
    select
{% for group in groups %}
        ({{ group }}) as by_{{ loop.index0 }},
{% endfor %}
{% for name, rows in {"missed_loss": "boxes.box_id is not null and not", "false_positive_loss": "boxes.box_id is null and not", "loose_loss": ""}.items() %}
        coalesce({{ exact_sum("boxes.ap_loss", 61, rows ~ " boxes.reason = 'loose box'") }}, 0) as {{ name }},
{% endfor %}
{% for name, key in {"boxes": "box_id", "detections": "detection_id"}.items() %}
        count({{ "distinct " if has_repeats }}boxes.{{ key }}) as {{ name }}{{ "," if not loop.last }}
{% endfor %}
    from {{ in_scope("(%s)" % rows, uses) }}
    where {{ condition }}
{% if groups %}
    group by {{ range(1, groups | length + 1) | join(", ") }}
{% endif %}
) as parts
