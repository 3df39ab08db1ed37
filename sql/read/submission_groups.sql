-- submission_groups: whether a submission's first lines are groups of five words that each start with a score, and
-- cannot be groups of six with the score second.
-- Grain: one row.
-- Reads: the submission's strings
with lines as (
    select regexp_extract_all(words, '\S+') as words
    from ({{ rows }}) as given (words)
    where trim(words) != ''
    limit 50
)

select
{% for size, place in ((5, 1), (6, 2)) %}
    {{ "and not " if not loop.first }}bool_and(len(words) % {{ size }} = 0 and list_bool_and(list_transform(
        words[{{ place }}:-1:{{ size }}], lambda word: coalesce(try_cast(word as double) between 0 and 1, false) -- noqa: PRS
    )))
{% endfor %}
        as lacks_classes
from lines
