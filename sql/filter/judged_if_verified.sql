-- judged: the detections whose class was checked in their image, and those that are excluded whatever the labels say.
-- Grain: one row per `detection_id`. The others, usually most, are left out: their verdict follows from their absence.
-- Reads: `candidates`, `verified`
select candidates.*, has_box, is_present, is_exhaustive, open_lanes, coalesce(early_exclusion, late_exclusion) as exclusion
from candidates
{% if excludes_early %}
left join verified using (pair_key)
where early_exclusion is not null or verified.pair_key is not null
{% else %}
inner join verified using (pair_key)
{% endif %}
