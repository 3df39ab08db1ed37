{# An order-free hash of which boxes and images fall in which group. #}
with
{% include "analysis/slice_rows.jinja" +%}

select
    (
        select sum(hash(images.image_id, classes.label{% for term in terms %}, chosen.{{ term.key }}::varchar{% endfor %}))
        from chosen
        inner join stored_images as images using (image_key)
        inner join stored_classes as classes using (class_key)
    ) as boxes
{% if is_by_image %}
    , (
        select sum(hash(images.image_id{% for term in terms %}, chosen_images.{{ term.key }}::varchar{% endfor %}))
        from chosen_images
        inner join (from stored_images where in_truth) as images using (image_key)
    ) as images
{% endif %}
