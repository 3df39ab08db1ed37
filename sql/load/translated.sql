-- translated: the same rows in the same order, with the ground truth's ids in one column. An id that the file does not
-- list must not pass for one of the ground truth's.
-- Grain: that of the rows.
-- Reads: a source, pairs of old and new ids
{% from "macros/text.jinja" import clean_id %}
select given.* exclude (source_row) replace (coalesce(pairs.new, 'unlisted ' || given.{{ column }}) as {{ column }})
from (select *, row_number() over () as source_row from ({{ rows }}) as unnumbered) as given
left join ({{ pairs }}) as pairs on {{ clean_id("given." ~ column) }} = pairs.old
order by given.source_row
