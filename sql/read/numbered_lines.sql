-- numbered_lines: each line as a class, the numbers after it, and whether it ends in `difficult`. A class name runs to
-- the last word that is no number, unless the class list has a longer one.
-- Grain: one row per `file_index` and `line`.
-- Reads: the lines
with marked as (
    select
        *,
        words[-1] = 'difficult' as is_difficult,
        try_cast(words as double[]) as parsed,
        len(words) - is_difficult::integer as last_word
    from ({{ lines }}) as lines
),

divided as (
    select
        *,
        case
            when list_count(parsed) = len(words) then 1
{% if names %}
            when list_contains({{ names | literal }}, array_to_string(words[:last_word - {{ needed }}], ' '))
                then last_word - {{ needed }}
{% endif %}
            else coalesce(last_word + 1 - list_position(list_reverse(parsed[:last_word]), null), 1)
        end as name_words
    from marked
)

select
    file_index,
    line,
    stem,
    is_difficult,
    case
        when name_words > 1 then array_to_string(words[:name_words], ' ')
        when contains(words[1], '.') and parsed[1] = try_cast(parsed[1] as bigint) then parsed[1]::bigint::varchar
        else words[1]
    end as label,
    name_words > 1 or parsed[1] is null as is_named,
    parsed[name_words + 1:last_word] as numbers
from divided
