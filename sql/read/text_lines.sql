-- The words of each line of many text files, in order, without blank lines and comments.
with files as (
{% if paths %}
    select
        (row_number() over ())::integer as file_index,
        string_split(ltrim(replace(replace(content, chr(13) || chr(10), chr(10)), chr(13), chr(10)), chr(65279)), chr(10)) as lines
    from read_text({{ paths | literal }})
{% else %}
    select
        0 as file_index,
        []::varchar[] as lines
{% endif %}
),

lines as (
    select
        file_index,
        generate_subscripts(lines, 1) as line,
        list_filter(string_split(replace(unnest(lines), chr(9), ' '), ' '), lambda word: word != '') as words
    from files
)

select
    file_index,
    line,
    words,
    ({{ stems | literal }}::varchar[])[file_index] as stem
from lines
where words[1] not like '#%'
