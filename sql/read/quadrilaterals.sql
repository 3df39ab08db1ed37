-- quadrilaterals: each row with the corners of its oriented box, and their bounds. The first of its `shapes` that it has
-- is read: eight numbers as corners, five as centre, width, height and angle, and a `bbox` of four as an upright box.
-- Grain: that of the rows.
-- Reads: a source
{% from "geometry/oriented_box/shape.jinja" import signed_area %}
with chosen as (
    select
        *,
        case{% for shape in shapes %} when len({{ shape.numbers }}) > 0 then {{ shape.numbers }}{% endfor %} end as shape_numbers,
        case{% for shape in shapes %} when len({{ shape.numbers }}) > 0 then {{ shape.to_radians | literal }}{% endfor %} end as to_radians,
        case{% for shape in shapes %} when len({{ shape.numbers }}) > 0 then {{ shape.may_be_upright | literal }}{% endfor %} end as may_be_upright
    from ({{ rows }}) as given
),

spread as (
    select
        * exclude (shape_numbers), len(shape_numbers) as shape_size,
{% for place in range(1, 9) %}
        shape_numbers[{{ place }}] as number_{{ place }}{{ "," if not loop.last }}
{% endfor %}
    from chosen
),

turned as (
    select
        *,
        if(shape_size = 5, number_5, null) as written_angle,
        if(abs(written_angle) < 1e12::double, written_angle * to_radians, null) as shape_turn,
        cos(shape_turn) as shape_cos,
        sin(shape_turn) as shape_sin
    from spread
),

cornered as (
    select
        *
{% for across, down in ((-1, -1), (1, -1), (1, 1), (-1, 1)) %}
    {% set u, v = "(%d * number_3 / 2)" % across, "(%d * number_4 / 2)" % down %}
    {% for offset, turned, upright in (
        (1, "number_1 + %s * shape_cos - %s * shape_sin" % (u, v), "number_1" ~ " + number_3" * (across > 0)),
        (2, "number_2 + %s * shape_sin + %s * shape_cos" % (u, v), "number_2" ~ " + number_4" * (down > 0)),
    ) %}
        {% set place = offset + 2 * {(-1, -1): 0, (1, -1): 1, (1, 1): 2, (-1, 1): 3}[(across, down)] %}
        , case when shape_size = 5 then {{ turned }} when shape_size = 8 then number_{{ place }} when shape_size = 4 and may_be_upright then {{ upright }} end as corner_{{ place }}
    {% endfor %}
{% endfor %}
    from turned
)

select
{% for name in kept %}
    {{ name | identifier }},
{% endfor %}
    written_angle,
    [{% for place in range(1, 9) %}corner_{{ place }}{{ ", " if not loop.last }}{% endfor %}] as quadrilateral,
{% for axis, first in (("x", 1), ("y", 2)) %}
    {% set corners = "corner_%d, corner_%d, corner_%d, corner_%d" % (first, first + 2, first + 4, first + 6) %}
    -- Bounds are null or NaN if any corner is, which the row checks refuse.
    least({{ corners }}) + 0 * ({{ corners | replace(",", " +") }}) as {{ axis }}_min,
    greatest({{ corners }}) as {{ axis }}_max,
{% endfor %}
    -- A product is exact where the area of the turned corners is not, which matters at the ends of a size range.
    coalesce({{ "area, " if has_area }}if(shape_size = 8, abs({{ signed_area("quadrilateral") }}), abs(number_3 * number_4))) as area
from cornered
