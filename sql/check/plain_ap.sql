-- plain_ap: how far the stored curves of one range are from AP by its definition. It checks `rank/`, so it shares
-- nothing with it: every order here is a window's own, which SQL guarantees.
-- Grain: one row.
-- Reads: `stored_curves`, `stored_boxes`, `stored_detections`, `stored_images`
{% from "macros/scoring.jinja" import packed, ranked_score %}
{% set curve = "-1" if is_pool else "class_key" %}
{% set first = range_index * matching.thresholds | length %}
{% set weight = judging.group_weight | literal %}
with stored as (
    select * from stored_curves
    where range_index = {{ range_index }} and class_key {{ "= -1" if is_pool else "between %d and %d" % classes }}
),

totals as (
    select {{ curve }} as curve, count_if(kind is null) + count_if(kind is not null) * {{ weight }} as total
    from stored_boxes
    where counted_lanes >> {{ first }} & 1 = 1
    group by all
),

judged as (
    select
        {{ curve }} as curve, class_key, detection_id, {{ ranked_score(matching) }} as score, hit_lanes, miss_lanes, image_rank,
        coalesce(image_row, 0) as image_row,
        reason = 'group hit' as is_group_hit
    from stored_detections
    inner join (select image_key, image_rank, image_row from stored_images) as images using (image_key)
    where
        (hit_lanes | miss_lanes) & {{ matching.lanes(range_index) }} != 0
{% if not is_pool %}
        and class_key between {{ classes[0] }} and {{ classes[1] }}
{% elif not scoring.pools_empty_classes %}
        and class_key in (select class_key from stored_boxes where counted_lanes != 0)
{% endif %}
),

ranked as (
    select
        curve,
        hit_lanes,
        is_group_hit,
        row_number() over by_score as place,
        [
{% for _ in matching.thresholds %}
            count_if(miss_lanes >> {{ first + loop.index0 }} & 1 = 1) over by_score{{ "," if not loop.last }}
{% endfor %}
        ]::integer[] as misses
    from judged
    window by_score as (
        partition by curve order by score desc, {{ packed(ties) }} rows unbounded preceding -- noqa: PRS
    )
    qualify hit_lanes != 0
),

hits as (
    select
        curve,
        thresholds.range as threshold_index,
        place,
        if(is_group_hit, {{ weight }}, 1) as weight,
        count_if(not is_group_hit) over so_far + count_if(is_group_hit) over so_far * {{ weight }} as found,
        found / (found + misses[thresholds.range + 1]) as precision
    from ranked
    inner join range({{ matching.thresholds | length }}) as thresholds on hit_lanes >> ({{ first }} + thresholds.range) & 1 = 1
    window so_far as (partition by curve, thresholds.range order by place)
),

interpolated as (
    select
        *,
        found / total as recall,
        lag(found / total, 1, -1) over (partition by curve, threshold_index order by place) as recall_before,
        {{ "precision" if scoring.interpolation == "none" else "max(precision) over (partition by curve, threshold_index order by place desc)" }} as best
    from hits
    inner join totals using (curve)
),

areas as (
    select
        curve as class_key,
        threshold_index,
{% if scoring.interpolation == "sampled" %}
        sum(best * (
            len(list_filter({{ scoring.recall_points | literal }}, lambda point: point > recall_before and point <= recall))
            - if({{ scoring.is_trapezoid | literal }} and recall_before < 0, 0.5, 0)
        )) / {{ scoring.point_weights }} as ap
{% else %}
        sum(best * weight / total) as ap
{% endif %}
    from interpolated
    group by all
)

select coalesce(max(abs(coalesce(stored.ap, -1) - coalesce(areas.ap, 0))), 0) as gap
from stored
full join areas using (class_key, threshold_index)
