{#
Order-free hashes of all that scoring read of a run's ground truth, without the keys, which depend on the predictions.
`runs` are the two that are compared. Under two protocols only the inputs can agree, and the detections are one of them.
#}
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
    {% set has_it = [runs[0].data.table(kind).columns, runs[1].data.table(kind).columns] %}
true{% for name in schema.OPTIONAL_COLUMNS[kind] if name in runs[0].rules.shape_columns + runs[1].rules.shape_columns or (name in schema.FLAGS and not is_same_protocol) %}
    {% if is_same_protocol or (name in has_it[0] and name in has_it[1]) %}
, {{ "given." ~ name if name in data.table(kind).columns else "null" }}
    {% endif %}
{% endfor %}
{%- endmacro %}
{% set reads_masks = runs[0].rules.joins_masks and runs[1].rules.joins_masks %}
{% set rows = "is_mask_row is null" if "is_mask_row" in data.objects.columns and not reads_masks else "true" %}
{% set sized = namespace(runs=0) %}
{% for run in runs if run.data.reads_image_sizes(run.rules) %}{% set sized.runs = sized.runs + 1 %}{% endfor %}
select
    {{ digest("stored_objects", ["object_row", written_box(data.objects)], rows) }} as objects,
    {{ digest("stored_objects", ["object_row", shapes("objects")], rows) }} as shapes,
{% if sized.runs == 2 %}
    (select sum(hash(image_id, width, height)) from stored_images where object_count > 0 and {{ "is_evaluated" if is_same_protocol else "true" }}) as sizes,
{% endif %}
{% if is_same_protocol %}
    {{ digest("stored_boxes", ["object_row", "counted_lanes", "kind"], "given.counted_lanes != 0 or given.reason not in " ~ exclusions | literal) }} as boxes,
    {{ digest("stored_image_labels", ["is_present", "is_exhaustive"] + (["description_type", "classes.name"] if rules.judges == "label_space" else [])) }} as labels,
    (
        select hash(
            sum(hash(label, frequency)) filter (where {{ (rules.plain_figures | selectattr("frequency") | list | length > 0) | literal }} and object_count > 0),
            -- A pooled curve has the false positives of listed classes without boxes, too.
            sum(hash(label)) filter (where {{ (rules.is_pooled and rules.pools_empty_classes and rules.judges != "verified" and data.lists_classes) | literal }})
        )
        from stored_classes
        where is_evaluated
    ) as classes,
    (
        -- The order of the ids breaks ties.
        select sum(hash(image_id, place))
        from (select image_id, row_number() over (order by image_rank) as place from stored_images where is_evaluated and in_truth) as ranked
    ) as images
{% else %}
    {{ digest("stored_detections", ["detection_id", "score", written_box(data.detections), shapes("detections")]) }} as detections
{% endif %}
