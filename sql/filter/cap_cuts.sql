-- cap_cuts: the last detection kept, wherever there are more than the cap allows.
-- Grain: one row per `scope` that is overfull.
-- Reads: the candidates before any cap
with entrants as not materialized (
    select {{ cap.key }} as scope, score, tie
    from {{ candidates }}
    where image_exclusion is null and ({{ cap.first | literal }} or coalesce(class_exclusion, shape_exclusion) is null)
)

select * from entrants
semi join (select scope from entrants group by scope having count(*) > {{ cap.limit }}) as overfull using (scope)
qualify row_number() over (partition by scope order by score desc, tie) = {{ cap.limit }}
