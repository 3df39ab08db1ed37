-- words: lines of words as columns. A line with too many words gets a null last field, which the row checks refuse.
-- Grain: a row for each line.
-- Reads: the lines
select
    stem as {{ stem }},
{% for name in names %}
    {% if name in ("image_id", "label") %}
    words[{{ loop.index }}] as {{ name }},
    {% elif loop.last %}
    if(len(words) = {{ loop.index }}, try_cast(words[{{ loop.index }}] as double), null) as {{ name }}
    {% else %}
    try_cast(words[{{ loop.index }}] as double) as {{ name }},
    {% endif %}
{% endfor %}
from ({{ lines }}) as lines
