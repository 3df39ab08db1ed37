-- points: each row's point as a box of no size. Of the ground truth, only the rows that name a class are kept.
-- Grain: that of the rows.
-- Reads: a source
select
{% if is_truth %}
    * exclude (point_answer), lower(trim(point_answer)) as point_answer,
{% else %}
    *, null::integer as point_row,
{% endif %}
    x_min as x_max,
    y_min as y_max
from ({{ rows }}) as given
{% if is_truth %}
where trim(label) != ''
{% endif %}
