-- given_thresholds: a user's table of thresholds, set against the run's classes.
-- Grain: one row.
-- Reads: `stored_class_metrics`
{% from "macros/cells.jinja" import number %}
{% macro cell(column) %}{{ "nullif(c%d::varchar, '')" % columns[column] if column in columns else "null::varchar" }}{% endmacro %}
with cells as (
    select
        -- A data frame holds whole numbers as floats once one of them is missing.
        {{ "regexp_replace(%s, '\\.0$', '')" % cell("label") if has_float_labels else cell("label") }} as label,
        {{ cell("name") }} as name,
        {{ cell("threshold") }} as written
    from (
{{ rows }}
    ) as scanned
),

given as materialized (
    select
        label is not null as is_label,
        coalesce(label, name) as spelling,
        written,
        nullif({{ number("written") }}, 'nan'::double) as threshold
    from cells
    where coalesce(label, nullif(name, '(all classes)')) is not null
),

-- A CSV that we wrote has an apostrophe before text that a spreadsheet would run.
spellings as (
    select class_key, is_label, unnest([plain] || if(regexp_matches(plain, '^[=+@\t\r-]'), ['''' || plain], [])) as spelling
    from (select class_key, unnest([true, false]) as is_label, unnest([label, name]) as plain from stored_class_metrics) as known
),

classes as (
    select
        class_key,
        min(metrics.name) as name,
        min(given.threshold) as threshold,
        count(distinct given.threshold) > 1 as is_repeated,
        bool_or(metrics.boxes + metrics.tp + metrics.fp > 0) as is_judged,
        count(given.spelling) > 0 as is_given
    from stored_class_metrics as metrics
    inner join spellings using (class_key)
    left join given using (is_label, spelling)
    group by class_key
)

select
    coalesce(list(class_key order by class_key) filter (where threshold is not null), []) as class_keys,
    coalesce(list(threshold order by class_key) filter (where threshold is not null), []) as thresholds,
    count(*) filter (where is_given) as shared,
    list(name order by class_key) filter (where is_repeated) as repeated,
    list(name order by class_key) filter (where is_judged and threshold is null) as unset,
    (select list(distinct spelling order by spelling) from given anti join spellings using (is_label, spelling)) as unknown,
    (select min(written) from given where {{ number("written") }} is null) as unreadable
from classes
