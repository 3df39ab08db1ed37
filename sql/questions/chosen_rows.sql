-- chosen_rows: a slice's boxes, hits and false positives, at the threshold that the views show.
-- Detections come as bits, 64 consecutive ids to a word, so that a query can look them up many times within its memory.
-- Grain: one row per `box_id` and `word`, of which one is null.
-- Reads: `object_overlaps`, `slice_boxes`, `placed_detections`, `keyed_images`, `keyed_classes`, `stored_detections`,
-- `stored_matches`
{% set lanes = protocol.matching.primary_lanes %}
with
{% if with_unverified %}
-- A detection of an unverified class is in the slice if it would be as a false positive.
placed_detections as not materialized (
    select * replace (if(reason = {{ "unverified class" | reason }}, {{ lanes }}, miss_lanes) as miss_lanes) from main.placed_detections
),

{% endif %}
{% include "questions/slice_rows.jinja" +%},

counted as (select box_id from members where counted_lanes & {{ lanes }} != 0),

judged as (
    select detection_id from stored_detections semi join counted using (box_id) where verdict = 'tp'
    union all
    select detection_id from false_positives where miss_lanes & {{ lanes }} != 0
)

select box_id, null as word, null as bits from counted
union all
select null, detection_id >> 6 as word, bit_or(1::ubigint << (detection_id & 63)::ubigint) from judged group by word
