-- sound_labels: the boxes that Ultralytics keeps: none of a corrupt file, and a repeated row once.
-- Grain: one row per `file_index` and `line`.
-- Reads: the boxes of lines
select *{{ " exclude (numbers)" if not keeps_numbers }}
from ({{ boxes }}) as boxes
where file_index not in (select corrupt.file_index from ({{ corrupt }}) as corrupt)
qualify line = min(line) over (partition by file_index, label, x_center, y_center, width, height, {{ "numbers" if keeps_numbers else "image_id" }})
order by file_index, line
