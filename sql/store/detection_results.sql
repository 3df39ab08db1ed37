-- detection_results: what a run stores of the verdicts of a stretch of detections. Matching leaves out those of a class
-- that was not verified, so one more row, whose id follows the stretch, stands for them all.
-- Grain: one row per `detection_id`.
-- Reads: `verdicts`
{% from "macros/verdicts.jinja" import detection_verdict %}
select
    detection_id,
    ({{ detection_verdict(matching.primary_lanes) }})::enum('tp', 'fp', 'ignored') as verdict,
    reason::reason as reason, box_id, overlap, nearest_box_id, nearest_overlap
{% for name in ("hit_lanes", "miss_lanes", "reached_lanes") %}
    , coalesce({{ name }}, 0)::{{ matching.lanes_type }} as {{ name }}
{% endfor %}
from (
    select * from verdicts where detection_id between {{ first }} and {{ last }}
    union all by name
    select {{ last + 1 }} as detection_id, {{ "unverified class" | reason }} as reason
) as results
