-- Each image's label space. The boxes decide which of its descriptions are present.
select
    unnest(images) as image_id,
    label,
    0::double as confidence
from ({{ rows }}) as descriptions
