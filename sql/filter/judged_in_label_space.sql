-- judged: every detection, excluded if its description was not asked of its image.
-- Grain: one row per `detection_id`.
-- Reads: `candidates`, `verified`
select
    candidates.*, has_box, is_present, is_exhaustive, open_lanes,
    coalesce(early_exclusion, if(verified.pair_key is null, {{ "outside the label space" | reason }}, null), late_exclusion) as exclusion
from candidates
left join verified on candidates.pair_key = verified.pair_key
