-- omnilabel_labels: each image's label space. The boxes decide which of its descriptions are present.
-- Grain: a row for each image of each description.
-- Reads: the descriptions
select
    unnest(images) as image_id,
    label,
    0::double as confidence
from ({{ rows }}) as descriptions
