-- voc_results: result lines whose image ids may have spaces, so that the numbers are counted from the end.
-- Grain: a row for each line.
-- Reads: the lines
select
    stem as label,
{% for name in names %}
    try_cast(words[-{{ loop.revindex }}] as double) as {{ name }},
{% endfor %}
    array_to_string(words[:-6], ' ') as image_id
from ({{ lines }}) as lines
