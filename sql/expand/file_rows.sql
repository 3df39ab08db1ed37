-- file_rows: a file's rows, each followed by its copies under other classes, with every other value as it was written.
-- Grain: a row for each row of the file and each class that it implies.
-- Reads: `given_rows`, `class_keys`, `lineage`
{% from "macros/text.jinja" import truth_value %}
select
{% for name in names %}
    {{ "coalesce(targets.label, given.c%d)" % label if loop.index0 == label else "given.c%d" % loop.index0 }} as {{ name | identifier }}{{ "," if not loop.last }}
{% endfor %}
from given_rows as given
left join class_keys as classes on trim(given.c{{ label }}) = classes.label
left join lineage
    on classes.class_key = lineage.class_key
    and lineage.is_upward = {{ "true" if confidence is none else "coalesce(%s = 1, false)" % truth_value("given.c%d" % confidence) }}
left join class_keys as targets on lineage.target_key = targets.class_key
order by given.file_row, lineage.place
