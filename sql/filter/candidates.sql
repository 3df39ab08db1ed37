-- candidates: each detection, with whatever but the image's labels keeps it out of matching.
-- Grain: one row per detection_id. `early_exclusion` applies before the labels are looked at, `late_exclusion` after.
{% from "macros/caps.jinja" import cap_scope, shape_exclusion with context %}
{% set over_cap %}
{% if cuts %}
if(screened.score < cuts.score or (screened.score = cuts.score and screened.tie > cuts.tie), {{ "over the cap" | reason }}, null)
{% else %}
null::reason
{% endif %}
{% endset %}
select
    screened.*,
    coalesce(image_exclusion, class_exclusion{{ ", " ~ over_cap if cuts and rules.cap.first }}) as early_exclusion,
    coalesce({{ shape_exclusion() }}{{ ", " ~ over_cap if cuts and not rules.cap.first }}) as late_exclusion
from {{ screened }} as screened
{% if cuts %}
left join {{ cuts }} as cuts on {{ cap_scope("screened") }} = cuts.scope
{% endif %}
