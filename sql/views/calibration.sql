-- calibration: The reliability table: for each band of scores, how many judged detections are right. Empty unless all
-- scores lie from 0 to 1.
-- Grain: one row per `score_from`.
-- Reads: `stored_detections`
-- Parameters: bins := 10
-- Access: needs a run with scores
{% from "macros/scoring.jinja" import exact_mean, exact_sum %}
with banded as (
    select
        least(floor(score * bins + 1e-9), bins - 1) as band,
        count(*) as detections,
        {{ exact_mean("score") }} as mean_score,
        count(*) filter (where verdict = 'tp') / count(*) as precision
    from stored_detections
    where verdict != 'ignored' and {{ data.has_probabilities | literal }}
    group by band
),

gaps as (
    select *, mean_score - precision as gap, detections / sum(detections) over () as share from banded
)

select
    band / bins as score_from,
    (band + 1) / bins as score_to,
    detections,
    mean_score,
    precision,
    gap,
    (select {{ exact_sum("abs(gap) * share") }} from gaps) as expected_calibration_error
from gaps
order by band
