-- distinct_labels: the labels that some rows use.
-- Grain: one row per `label`.
-- Reads: a source
select distinct label
from ({{ rows }}) as given
