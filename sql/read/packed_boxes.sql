-- packed_boxes: each box of a cell as a row, with its own item of each list beside it. A single value stands for all of
-- the cell's boxes, and an empty list of boxes keeps one row of nulls.
-- Grain: a row for each box.
-- Reads: a table's columns by position, with the row's number
{% set cell = "c" ~ box %}
{% set inner = "'[\\[(][^\\[\\]()]+[\\])]'" %}
with lists as (
    select
        *,
{% for index in per_box %}
    {% if types[index] == "VARCHAR" %}
        if(ltrim(c{{ index }}) like '[%', coalesce(try_cast(c{{ index }} as varchar[]), []), null) as list_{{ index }},
    {% elif types[index].endswith("]") %}
        c{{ index }} as list_{{ index }},
    {% endif %}
{% endfor %}
{% if types[box] == "VARCHAR" %}
        -- Text with anything else between its boxes stays whole, so that the row checks refuse it.
        if(
            regexp_full_match(regexp_replace({{ cell }}, {{ inner }}, '', 'g'), '\s*[\[(][\s,]*[\])]\s*'),
            regexp_extract_all({{ cell }}, {{ inner }}),
            [{{ cell }}]
        ) as boxes
{% else %}
        {{ cell }} as boxes
{% endif %}
    from {{ cells }}
),

places as (
    select
        *,
        unnest(generate_series(1, greatest(len(boxes), 1))) as place
    from lists
)

select
{% for kind in types %}
    {% set index = loop.index0 %}
    {% if index == box %}
    boxes[place]
    {% elif index not in per_box %}
    c{{ index }}
    {% elif kind.endswith("]") %}
    list_{{ index }}[place]
    {% elif kind == "VARCHAR" %}
    if(len(boxes) = 0, null, if(list_{{ index }} is null, c{{ index }}, list_{{ index }}[place]))
    {% else %}
    if(len(boxes) = 0, null, c{{ index }})
    {% endif %}
        as c{{ index }},
{% endfor %}
    packed_row,
    place,
    coalesce(list_count(boxes), 0) as box_count,
    -- The position of the first list that has another length.
    coalesce(
{% for index in per_box if types[index] == "VARCHAR" or types[index].endswith("]") %}
        if(len(list_{{ index }}) != box_count, {{ index }}, null),
{% endfor %}
        null::integer
    ) as uneven
from places
order by packed_row, place
