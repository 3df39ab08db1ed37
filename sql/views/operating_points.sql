-- operating_points: The counts at every score at which a hit is gained, for each class, and with a null label for all classes together.
-- Needs a run.
{% set lane = rules.primary_lanes %}
with judged as not materialized (
    select class_key, score, (hit_lanes & {{ lane }} != 0)::integer as is_hit
    from stored_detections
    where (hit_lanes | miss_lanes) & {{ lane }} != 0
),

-- The default frame takes in every detection of an equal score, as a threshold does.
counted as (
{% for key in ("class_key", "null::integer") %}
    {{ "union all" if not loop.first }}
    select distinct class_key, score, tp, kept from (
        select
            {{ key }} as class_key,
            score,
            is_hit,
            (sum(is_hit) over above)::bigint as tp,
            count(*) over above as kept
        from judged
        window above as ({{ "partition by judged.class_key " if loop.first }}order by score desc)
    ) as running
    where is_hit = 1
{% endfor %}
),

totals as (
    select class_key, count(*) as boxes from stored_boxes where verdict != 'ignored' group by rollup (class_key)
)

select
    classes.label,
    classes.name,
    counted.score as threshold,
    counted.tp,
    counted.kept - counted.tp as fp,
    totals.boxes - counted.tp as missed,
    counted.tp / counted.kept as precision,
    counted.tp / totals.boxes as recall,
    2 * counted.tp / (counted.kept + totals.boxes) as f1
from counted
inner join totals on counted.class_key is not distinct from totals.class_key
left join stored_classes as classes on counted.class_key = classes.class_key
