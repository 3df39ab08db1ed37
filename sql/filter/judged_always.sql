-- judged: every detection. What the ground truth says of its class only serves to explain a false positive.
-- Grain: one row per `detection_id`.
-- Reads: `candidates`, and if verdicts are wanted `verified`
select
    candidates.*,
    {{ matching.lanes() }}::bigint as open_lanes,
    coalesce(early_exclusion, late_exclusion) as exclusion
{% if explains %}
    , has_box, is_present, is_exhaustive
{% endif %}
from candidates
{% if explains %}
left join verified using (pair_key)
{% endif %}
