-- slice_digest: order-free hashes of the group that each box falls in, and of what the slice reads of each image.
-- Grain: one row.
-- Reads: `object_overlaps`,
-- `stored_boxes`, `stored_images`, `stored_classes`, `slice_boxes`, `placed_detections`, `keyed_images`,
-- `keyed_classes`, `stored_detections`, `stored_matches`
{% set terms = slice.terms %}
with
{% include "questions/slice_rows.jinja" +%}

select
    (
        select sum(hash(images.image_id, classes.label, stored.object_row{% for term in terms %}, seen_boxes.{{ term.key }}::varchar{% endfor %}))
        from seen_boxes
        inner join (select box_id, object_row from stored_boxes) as stored using (box_id)
        inner join stored_images as images using (image_key)
        inner join stored_classes as classes using (class_key)
        where is_chosen
    ) as boxes,
    (
        select sum(hash(images.image_id{% for part in slice.of_image.known %}, ({{ part.sql }})::varchar{% endfor %}))
        from keyed_images as images
        semi join (from stored_images where in_truth and is_evaluated) as evaluated using (image_key)
    ) as images
