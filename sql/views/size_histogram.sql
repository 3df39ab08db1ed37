-- size_histogram: How many instances cover up to each share of their image. Empty where that needs unknown image sizes.
-- Grain: one row per `relative_area_up_to`.
-- Reads: `instances`
{% set bounds = [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3] %}
select
    case
{% for bound in bounds %}
        when size <= {{ bound | literal }} then {{ bound | literal }}
{% endfor %}
        else 1
    end as relative_area_up_to,
    count(*) as instances,
    count(*) / sum(count(*)) over () as share
from (select distinct object_id, size from instances where not is_crowd and size is not null) as things
group by relative_area_up_to
order by relative_area_up_to
