-- cap_cuts: the last detection kept, wherever there are more than the cap allows.
-- Grain: one row per overfull scope.
{% from "macros/caps.jinja" import cap_scope, shape_exclusion with context %}
with entrants as not materialized (
    select
        {{ cap_scope("screened") }} as scope,
        score,
        tie
    from {{ screened }} as screened
    where image_exclusion is null{{ "" if rules.cap.first else " and coalesce(class_exclusion, " ~ shape_exclusion() ~ ") is null" }}
)

select *
from entrants
semi join (select scope from entrants group by scope having count(*) > {{ rules.cap.limit }}) as overfull using (scope)
qualify row_number() over (partition by scope order by score desc, tie) = {{ rules.cap.limit }}
