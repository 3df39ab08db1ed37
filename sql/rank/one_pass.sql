-- one_pass: the curves, and any accounts, of one bucket of a question's entries. `ranking` may have only some of the
-- question's variants, from `first_variant` on.
-- Grain: that of the ranked rows, in in_passes.jinja.
-- Reads: the bucket's entries and targets
with all_targets as (
    select * replace (variant - {{ first_variant }} as variant)
    from {{ targets }}
    where variant - {{ first_variant }} between 0 and {{ ranking.ranges | length - 1 }}
),

{% include "rank/in_passes.jinja" +%}

select * replace ((variant + {{ first_variant }})::tinyint as variant) from ranked
