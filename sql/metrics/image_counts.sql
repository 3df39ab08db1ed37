-- image_counts: how many images are evaluated, and how many of those with objects have detections.
-- Grain: one row.
-- Reads: `scope_images`
select
    count(*) filter (where exclusion is null) as images,
    count(*) filter (where exclusion is null and object_count > 0) as annotated_images,
    count(*) filter (where exclusion is null and object_count > 0 and detection_count > 0) as covered_images,
    count(*) filter (where exclusion = 'outside the subset' and object_count + detection_count > 0) as left_out_images
from scope_images
