-- lanes: Each (range, IoU threshold) in which detections were matched.
-- Grain: one row per `lane`.
-- Reads: nothing
-- Access: needs a run
select * from (
    values
{% for part in protocol.matching.ranges %}
    {% set outer = loop %}
    {% for threshold in protocol.matching.thresholds %}
    ({{ outer.index0 * loop.length + loop.index0 }}, {{ part.name | literal }}, {{ threshold | literal }}, {{ (outer.index0 in protocol.matching.primary_ranges) | literal }}){{ "," if not (outer.last and loop.last) }}
    {% endfor %}
{% endfor %}
) as given (lane, range, threshold, is_primary_range)
