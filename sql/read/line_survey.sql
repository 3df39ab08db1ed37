-- line_survey: what tells the layouts of per-image text apart. A misfit is an inverted box or, in fractions, one that
-- leaves its image.
-- Grain: one row.
-- Reads: numbered lines
with spread as (
    select
        *,
{% for place in range(1, 6) %}
        numbers[{{ place }}] as v{{ place }},
{% endfor %}
        numbers[-1] as last_value,
        len(numbers) - {{ scores }} as size
    from {{ lines }}
)

select
{% for first, box_format, order in layouts %}
    {% set x, y, u, v = "v" ~ (first + order[0]), "v" ~ (first + order[1]), "v" ~ (first + order[2]), "v" ~ (first + order[3]) %}
    count(*) filter (
        where size = 4 and (
    {% if box_format == "xyxy" %}
            {{ u }} < {{ x }} or {{ v }} < {{ y }} or greatest({{ u }}, {{ v }}) > 1.02
    {% elif box_format == "xywh" %}
            greatest({{ x }} + {{ u }}, {{ y }} + {{ v }}) > 1.02
    {% else %}
            greatest(abs({{ x }} - 0.5) + {{ u }} / 2, abs({{ y }} - 0.5) + {{ v }} / 2) > 0.52
    {% endif %}
        )
    ) as misfits_{{ loop.index0 }},
{% endfor %}
    count(*) as lines,
    count(*) filter (where is_named) as named,
    count(*) filter (where is_difficult) as difficult,
    count(*) filter (where greatest(v2, v3, v4) > 2) as large,
    count(*) filter (where v3 < v1 or v4 < v2) as inverted_1,
    count(*) filter (where v4 < v2 or v5 < v3) as inverted_2,
    coalesce(bool_and(v1 between 0 and 1), true) as first_is_share,
    coalesce(bool_and(last_value between 0 and 1), true) as last_is_share,
    coalesce(bool_and(last_value = floor(last_value)), false) as last_is_whole,
    coalesce(list(distinct size), []) as sizes
from spread
