-- operating_points: The counts at every score at which a hit is gained, for each class, and with a null label for all
-- classes together.
-- Grain: one row per `label` and `threshold`.
-- Reads: `stored_detections`, `stored_boxes`, `stored_classes`
-- Access: needs a run with scores
{% from "macros/chosen.jinja" import kept, kept_rows with context %}
{% from "macros/figures.jinja" import f1, precision_and_recall %}
{% from "macros/scoring.jinja" import if_in_order, in_order %}
{% set lane = protocol.matching.primary_lanes %}
with {{ kept_rows() if is_nested is undefined }}judged as not materialized (
    select class_key, score, hit_lanes & {{ lane }} != 0 as is_hit
    from {{ kept("stored_detections", "detection_id") }}
    where (hit_lanes | miss_lanes) & {{ lane }} != 0
),

-- What comes before each class, when the classes follow each other.
starts as (
    select
        class_key,
        (sum(count(*)) over earlier - count(*))::bigint as kept,
        (sum(count_if(is_hit)) over earlier - count_if(is_hit))::bigint as tp
    from judged
    group by class_key
    window earlier as (order by class_key)
),

-- A sort and plain row numbers, which need no memory for each class. A threshold takes in every detection of
-- its score, so hits come last among equals and the last of them has the counts.
running as (
{% for key in ("class_key", "null::integer") %}
    {% set order = dict([("class_key", "<")] * loop.first, score=">", is_hit="<") %}
    {{ "union all" if not loop.first }}
    select {{ key }} as class_key, score, max(hits) as tp, max(place) as kept
    from (
        select *, row_number() over () as hits
        from (
            select *, {{ in_order(order) }} as is_in_order, row_number() over () as place
            from (
                select {{ "class_key, " if loop.first }}score, is_hit from judged
                order by {{ "class_key, " if loop.first }}score desc, is_hit
            ) as ordered
        ) as numbered
        where {{ if_in_order("is_hit") }}
    ) as hits_only
    group by {{ "class_key, " if loop.first }}score
{% endfor %}
),

counted as (
    select
        running.class_key,
        running.score,
        running.tp - coalesce(starts.tp, 0) as tp,
        running.kept - coalesce(starts.kept, 0) as kept
    from running
    left join starts on running.class_key = starts.class_key
),

totals as (
    select class_key, count(*) as boxes from {{ kept("stored_boxes", "box_id") }} where verdict != 'ignored' group by rollup (class_key)
)

select
    classes.label,
    classes.name,
    counted.score as threshold,
    counted.tp,
    counted.kept - counted.tp as fp,
    totals.boxes - counted.tp as missed,
    {{ precision_and_recall("counted.tp", "fp", "totals.boxes") }},
    {{ f1("counted.tp", "fp", "totals.boxes") }}
from counted
inner join totals on counted.class_key is not distinct from totals.class_key
left join stored_classes as classes on counted.class_key = classes.class_key
