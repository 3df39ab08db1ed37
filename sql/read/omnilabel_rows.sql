-- omnilabel_rows: one row for each description of a box. Lists of unequal length are padded with nulls, which the row
-- checks refuse.
-- Grain: a row for each description of each box.
-- Reads: the annotations or predictions
with numbered as (
    select
        *,
        (row_number() over ())::integer as {{ row_column }}
    from ({{ rows }}) as given
)

select
    * exclude (labels{{ ", scores" if has_scores }}),
{% if has_scores %}
    unnest(scores) as score,
{% endif %}
    unnest(coalesce(labels, [null])) as label
from numbered
