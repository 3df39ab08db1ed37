-- lanes: Each (range, IoU threshold) in which detections were matched.
-- Needs a run.
select * from (
    values
{% for part in rules.ranges %}
    {% set outer = loop %}
    {% for threshold in rules.thresholds %}
    ({{ outer.index0 * loop.length + loop.index0 }}, {{ part.name | literal }}, {{ threshold | literal }}, {{ (outer.index0 in rules.primary_ranges) | literal }}){{ "," if not (outer.last and loop.last) }}
    {% endfor %}
{% endfor %}
) as given (lane, range, threshold, is_primary_range)
