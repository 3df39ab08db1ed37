-- submission: a Kaggle submission, as one row for each group of words. A group that is cut short gets nulls.
-- Grain: a row for each group of words.
-- Reads: the submission's lines
with lines as (
    select
        * exclude (prediction_string),
        (row_number() over ())::integer as prediction_id,
        list_filter(
            string_split(replace(prediction_string, chr(9), ' '), ' '), lambda word: word != ''
        ) as prediction_words
    from ({{ rows }}) as given
),

starts as (
    select
        *,
        unnest(range(0, len(prediction_words), {{ group | length }})) as group_start
    from lines
)

select
    * exclude (prediction_words, group_start),
{% for name in group %}
    {% if name in ("label", "subject_label", "object_label", "segmentation") %}
    prediction_words[group_start + {{ loop.index }}] as {{ name }}{{ "," if not loop.last }}
    {% else %}
    try_cast(prediction_words[group_start + {{ loop.index }}] as double) as {{ name }}{{ "," if not loop.last }}
    {% endif %}
{% endfor %}
from starts
