-- dota_lines: the lines of DOTA's files, with their corners as `numbers`. A label line of under nine words is none.
-- Grain: one row per `file_index` and `line`.
-- Reads: the lines
select
    file_index,
    line,
    len(words) as word_count,
{% if has_score %}
    stem as label,
    words[1] as image_id,
    try_cast(words[2] as double) as score,
    try_cast(words[3:] as double[]) as numbers,
    if(word_count != 10, 'it has ' || word_count || ' values, but a result is: image score x1 y1 x2 y2 x3 y3 x4 y4', null) as fault
from ({{ lines }}) as lines
{% else %}
    stem as image_id,
    words[9] as label,
    try_cast(words[:8] as double[]) as numbers,
    coalesce(try_cast(words[10] as double) != 0, false)::tinyint as difficult_flag,
    words[10] as difficult,
    case
        when word_count > 10 then 'it has ' || word_count || ' values, but a label is: x1 y1 x2 y2 x3 y3 x4 y4 class [difficult]'
        when not regexp_full_match(words[10], '[-+]?[0-9]+(\.0*)?') then 'its tenth value, ' || words[10] || ', is no whole number for difficult'
    end as fault
from ({{ lines }}) as lines
where len(words) >= 9
{% endif %}
