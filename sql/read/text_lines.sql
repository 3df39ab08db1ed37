-- text_lines: the words of each line of many text files, in order, without blank lines and comments.
-- Grain: one row per `file_index` and `line`.
-- Reads: the files, packed as JSON
with lines as (
    select
        file_index,
        stem,
        lines_before + generate_subscripts(lines, 1) as line,
        string_split(ltrim(unnest(lines)), ' ') as parts
    from read_json(
        {{ blocks | literal }},
        columns = {file_index: 'integer', stem: 'varchar', lines_before: 'integer', lines: 'varchar[]'},
        format = 'newline_delimited',
        hive_partitioning = false
    )
)

select
    file_index,
    stem,
    line,
    if(list_contains(parts, ''), list_filter(parts, lambda word: word != ''), parts) as words
from lines
where parts[1] != '' and not starts_with(parts[1], '#')
