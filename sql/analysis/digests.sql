{# Order-free hashes of what a run was evaluated on, without the keys, which depend on the predictions. #}
{% macro digest(table, columns, where="true") -%}
(
        select hash(count(*), sum(hash(images.image_id, classes.label{% for name in columns %}, given.{{ name }}{% endfor %})))
        from {{ table }} as given
        inner join stored_images as images using (image_key)
        inner join stored_classes as classes using (class_key)
        where {{ where }}
    )
{%- endmacro %}
select
    {{ digest("stored_objects", ["object_row"] + data.objects.box_columns | list, "is_mask_row is null" if "is_mask_row" in data.objects.columns else "true") }} as objects,
    {{ digest("stored_boxes", ["counted_lanes", "kind"], "given.counted_lanes != 0 or given.reason not in " ~ exclusions | literal) }} as boxes,
    {{ digest("stored_image_labels", ["is_exhaustive"]) }} as labels,
    (select hash(sum(hash(image_id))) from stored_images where is_evaluated and in_truth) as images
{% if with_detections %}
    , {{ digest("stored_detections", ["detection_id", "score"] + data.detections.box_columns | list) }} as detections
{% endif %}
