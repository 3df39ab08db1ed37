-- dota_images: each label file's image, with what its header says, and its first other line that is too short for a label.
-- Grain: one row per `image_id`.
-- Reads: the lines, and the files' stems
with short_lines as (
    select stem, line, array_to_string(words, ' ') as text from ({{ lines }}) as lines where len(words) < 9
),

headers as (
    select
        stem,
{% for key in keys %}
        nullif(arg_min(trim(text[{{ key | length + 2 }}:]), line) filter (where starts_with(text, '{{ key }}:')), 'null') as {{ key }},
{% endfor %}
        min(line) filter (where not regexp_matches(text, '^[A-Za-z ]+:')) as skipped_line
    from short_lines
    group by stem
)

select files.image_id, files.place, headers.* exclude (stem)
from ({{ stems }}) as files
left join headers on files.image_id = headers.stem
order by files.place
