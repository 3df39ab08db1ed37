-- lvis_labels: LVIS's two lists as image labels. Being not exhaustive verifies nothing, so those rows have no
-- confidence.
-- Grain: a row for each entry of either list.
-- Reads: the images
select
    image_id,
    unnest(absent) as label,
    0::double as confidence,
    true as is_exhaustive
from ({{ rows }}) as images
union all
select
    image_id,
    unnest(images.partial) as label,
    null as confidence,
    false as is_exhaustive
from ({{ rows }}) as images
