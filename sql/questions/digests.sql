-- digests: order-free hashes of all that scoring read of a run's ground truth, without the keys, which depend on the
-- predictions. `protocols` and `datasets` are those of the two runs. Under two protocols only the inputs can agree, and
-- the detections are one of them.
-- Grain: one row.
-- Reads: `stored_images`, `stored_classes`, `stored_ancestors`, `stored_objects`, `stored_boxes`, `stored_detections`,
-- `stored_labels`, `stored_image_labels`
{% macro digest(table, values, where="true") -%}
(
        select hash(count(*), sum(hash(images.image_id, classes.label{% for value in values %}, {{ value }}{% endfor %})))
        from {{ table }} as given
        inner join stored_images as images using (image_key)
        inner join stored_classes as classes using (class_key)
        where {{ where }}
    )
{%- endmacro %}
{% macro written_box(table) -%}
{{ table.box_format | literal }}, {{ table.units | literal }}{% for name in table.box_columns %}, given.{{ name }}{% endfor %}
{%- endmacro %}
{# The optional columns that either protocol reads. Under two protocols, a run need not hold what its own does not read. #}
{% macro shapes(kind) -%}
    {% set has_it = [datasets[0].table(kind).columns, datasets[1].table(kind).columns] %}
true{% for name in schema.OPTIONAL_COLUMNS[kind] if name in protocols[0].geometry.columns_of(kind) + protocols[1].geometry.columns_of(kind) or (name in schema.FLAGS and not is_same_protocol) %}
    {% if is_same_protocol or (name in has_it[0] and name in has_it[1]) %}
, {{ "given." ~ name if name in data.table(kind).columns else "null" }}
    {% endif %}
{% endfor %}
{%- endmacro %}
{% set reads_masks = protocols[0].geometry.joins_boxes and protocols[1].geometry.joins_boxes %}
{% set rows = "is_mask_row is null" if "is_mask_row" in data.objects.columns and not reads_masks else "true" %}
select
    {{ digest("stored_objects", ["object_row", written_box(data.objects)], rows) }} as objects,
    {{ digest("stored_objects", ["object_row", shapes("objects")], rows) }} as shapes,
{% if datasets[0].reads_image_sizes(protocols[0].geometry) and datasets[1].reads_image_sizes(protocols[1].geometry) %}
    (select sum(hash(image_id, width, height)) from stored_images where object_count > 0 and {{ "is_evaluated" if is_same_protocol else "true" }}) as sizes,
{% endif %}
{% if is_same_protocol %}
    {{ digest("stored_boxes", ["object_row", "counted_lanes", "kind"], "given.counted_lanes != 0 or given.reason not in " ~ exclusions | literal) }} as boxes,
    {{ digest("stored_image_labels", ["is_present", "is_exhaustive"] + (["description_type", "classes.name"] if protocol.judging.judges == "label_space" else [])) }} as labels,
    (
        select hash(
            sum(hash(label, frequency)) filter (where {{ (protocol.scoring.plain_figures | selectattr("frequency") | list | length > 0) | literal }} and object_count > 0),
            -- A pooled curve has the false positives of listed classes without boxes, too.
            sum(hash(label)) filter (where {{ (protocol.scoring.is_pooled and protocol.scoring.pools_empty_classes and protocol.judging.judges != "verified" and data.lists_classes) | literal }})
        )
        from stored_classes
        where is_evaluated
    ) as classes,
{% else %}
    {{ digest("stored_detections", ["detection_id", "score", written_box(data.detections), shapes("detections")]) }} as detections,
    (select sum(hash(label)) from stored_classes where is_listed and object_count > 0) as classes,
    {% if protocols[0].judging.needs_labels and protocols[1].judging.needs_labels %}
    {{ digest("stored_labels", ["confidence"] + data.labels.columns | list) }} as labels,
    {% endif %}
    {% if protocols[0].judging.expands and protocols[1].judging.expands %}
    (
        select hash({{ data.expanded | join(" ") | literal }}, sum(hash(classes.label, above.label)))
        from stored_ancestors
        inner join stored_classes as classes using (class_key)
        inner join stored_classes as above on ancestor_key = above.class_key
    ) as boxes,
    {% endif %}
{% endif %}
    (
        -- The order of the ids breaks ties.
        select sum(hash(image_id, place))
        from (select image_id, row_number() over (order by image_rank) as place from stored_images where is_evaluated and in_truth) as ranked
    ) as images
