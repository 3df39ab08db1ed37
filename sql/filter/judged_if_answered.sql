-- judged: the claims to points with an answer, and the rows that are excluded whatever they claim. A claim that is no hit
-- is to a point where its class is absent.
-- Grain: one row per `detection_id`. The other rows are left out: their verdict follows from their absence.
-- Reads: `candidates`
select
    *,
    {{ matching.lanes() }}::bigint as open_lanes,
    coalesce(early_exclusion, late_exclusion) as exclusion,
    false as has_box,
    false as is_present,
    true as is_exhaustive
from candidates
where point_row is not null or exclusion is not null
