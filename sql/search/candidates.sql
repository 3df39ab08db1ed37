-- candidates: the slices that seem weakest, before related rows are counted together: each value and each run of bands of
-- an axis, and pairs of those. A pair must be weak within each of its two parts. The level of 5% is split evenly
-- between single axes and pairs, then among those, then among their slices; `tests` is by how much that divides it.
-- Grain: a row for each slice, the best fit first.
-- Reads: the coded images, classes and rows
{% from "macros/search.jinja" import fall, on_grid, shortfall %}
{% from "macros/statistics.jinja" import normal_tail %}
{% set sums = ["effect", "squares", "products", "weight_squares", "weight", "boxes", "units"] %}
{% macro moments(effect) -%}
{{ effect }} as effect, {{ on_grid(effect ~ " * " ~ effect) }} as squares, {{ on_grid(effect ~ " * weight") }} as products, {{ on_grid("weight * weight") }} as weight_squares, weight, boxes::double as boxes
{%- endmacro %}
{% macro with_codes(rows, has_class=true) -%}
select given.*, images.* exclude (image_key, cluster, widening){{ ", classes.* exclude (class_key)" if has_class and has_class_axes }}
    from ({{ rows }}) as given
    inner join ({{ images }}) as images using (image_key)
    {% if has_class and has_class_axes %}
    inner join ({{ classes }}) as classes using (class_key)
    {% endif %}
{%- endmacro %}
{# The runs of bands that hold a code, as their first and last; the last run is every code. #}
{% macro runs(side) -%}
select *, unnest(if(low_{{ side }} = {{ any }} or low_{{ side }} < 0 or bands_{{ side }} = 0, [low_{{ side }}], range(code_{{ side }}, bands_{{ side }}))) as high_{{ side }}
        from (
            select *, unnest(if(code_{{ side }} < 0 or bands_{{ side }} = 0, [code_{{ side }}], range(code_{{ side }} + 1)) || [{{ any }}]) as low_{{ side }}
            from {{ caller() }}
        ) as started
{%- endmacro %}
with class_sums as materialized (
    select image_key, class_key, sum(influence) as influence, sum(weight) as weight, sum(boxes) as boxes from ({{ rows }}) as given group by all
),

by_image as materialized (
    {{ with_codes("select image_key, %s from (select image_key, sum(influence) as influence, sum(weight) as weight, sum(boxes) as boxes from class_sums group by all) as summed" % moments("influence"), false) }}
),

by_class as materialized (
    {{ with_codes("select image_key, class_key, %s from class_sums" % moments("influence")) }}
),

by_box as materialized (
    {{ with_codes("select * exclude (influence, own, weight, boxes), %s from (%s) as given where boxes > 0" % (moments("own"), rows)) }}
),

by_row as not materialized (
    select * exclude (weight, boxes), {{ moments("influence") }} from ({{ rows }}) as given
),

cells as (
{% for family in families %}
    {{ "union all" if not loop.first }}
    (select
        {{ first_family + loop.index0 }} as family, {{ (family.axes | length == 2) | literal }} as is_pair,
    {% for side in "ab" %}
        {% set axis = family.axes[loop.index0] if loop.index0 < family.axes | length else none %}
        {% set step = family.step(axis) if axis else 1 %}
        {{ 0 if not axis else axis.name if step == 1 else "if(%s < 0, %s, %s // %d)" % (axis.name, axis.name, axis.name, step) }} as code_{{ side }}, {{ family.bands(axis) if axis else 0 }} as bands_{{ side }},
    {% endfor %}
        {% for name in sums if name != "units" %}sum({{ name }}) as {{ name }}, {% endfor %}count(*)::double as units
    from {{ family.units }}
    group by code_a, code_b)
{% endfor %}
),

slices as materialized (
    select family, is_pair, low_a, high_a, low_b, high_b, max(bands_a) as bands_a, max(bands_b) as bands_b, {% for name in sums %}sum({{ name }}) as {{ name }}{{ ", " if not loop.last }}{% endfor +%}
    from (
        {% call runs("b") %}({% call runs("a") %}cells{% endcall %}) as along_a{% endcall %}
    ) as along_both
    where is_pair or low_b = {{ any }}
    group by family, is_pair, low_a, high_a, low_b, high_b
),

tried as (
    select
        slice.*,
        -- Images without boxes can be weak too, by their false positives.
        slice.family in {{ of_images | literal }} as is_of_images,
        greatest(slice.weight / whole.weight, if(is_of_images, (slice.units - slice.boxes) / whole.units, 0)) as share,
        least(
            {{ shortfall("slice", "whole") }},
            {{ fall("slice") if is_change else "null" }},
            if(slice.is_pair, {{ shortfall("slice", "first_part") }}, null),
            if(slice.is_pair, {{ shortfall("slice", "second_part") }}, null)
        ) as z,
        -- How much of the rows' spread it explains. Unlike z, that is highest for the slice that fits a weakness best.
        pow(slice.effect - slice.weight * whole.effect / whole.weight, 2) / (share * (1 - share)) as fit,
        count(*) over (partition by slice.family) * 2 * if(slice.is_pair, {{ pairs }}, {{ singles }}) as tests
    from slices as slice
    inner join (select * from slices where low_a = {{ any }} and low_b = {{ any }}) as whole on slice.family = whole.family
    inner join (select * from slices where low_b = {{ any }}) as first_part
        on slice.family = first_part.family and slice.low_a = first_part.low_a and slice.high_a = first_part.high_a
    inner join (select * from slices where low_a = {{ any }}) as second_part
        on slice.family = second_part.family and slice.low_b = second_part.low_b and slice.high_b = second_part.high_b
    where
        if(slice.family in {{ of_images | literal }}, slice.units, slice.boxes) >= {{ fewest }} and slice.boxes <= {{ largest_share | literal }} * whole.boxes
        and slice.low_a not in ({{ any }}, -2) and (not slice.is_pair or slice.low_b not in ({{ any }}, -2))
),

-- Runs of bands overlap, so only the best towards each end stays.
weakest as (
    select *, {{ normal_tail("greatest(z, 0)") }} * tests as chance, chance < 0.005 as is_likely
    from tried
    where z > 0 and share < 1 and chance < 0.5 and effect < 0
    qualify row_number() over (
        partition by
            family,
{% for side in "ab" %}
            if(bands_{{ side }} = 0 or low_{{ side }} < 0, low_{{ side }}, (low_{{ side }} + high_{{ side }} >= bands_{{ side }})::integer){{ "," if loop.first }}
{% endfor %}
        order by is_likely desc, fit desc, low_a, high_a, low_b, high_b
    ) = 1
)

select family, low_a, high_a, low_b, high_b, tests, fit
from weakest
qualify row_number() over (partition by family order by fit desc, low_a, low_b) <= if(is_pair, {{ most_of_pair }}, {{ most_of_single }})
order by fit desc, family, low_a, low_b
