-- unknown_class: the first row of a file whose class the hierarchy lacks.
-- Grain: at most one row.
-- Reads: `given_rows`, `class_keys`
select file_row, c{{ label }} as label from given_rows where trim(c{{ label }}) not in (select label from class_keys) order by file_row limit 1
