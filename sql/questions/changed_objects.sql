-- changed_objects: the objects that one run finds, under any of their labels, and the other does not.
-- Grain: one row per `object_id`.
-- Reads: `boxes`, `stored_objects`, `stored_boxes`, and the other run's tables
{% macro found(objects, boxes, has_ids) -%}
select distinct {{ "objects.object_id" if has_ids else "coalesce(boxes.object_row, boxes.box_id)" }} as object_id
    from {{ boxes }} as boxes
    {% if has_ids %}
    inner join {{ objects }} as objects using (object_row)
    {% endif %}
    where boxes.verdict = 'found'
{%- endmacro %}
{% set has_ids = "object_id" in data.objects.columns %}
with changes as (
{% if not protocol.geometry.has_place %}
    -- A label has no row of its own, so it is known by its image and class.
    select
        a.box_id as object_id,
        if(a.verdict = 'found', 'lost', 'gained') as change
    from boxes as a
    inner join (
        select images.image_id, classes.label, boxes.verdict
        from {{ other.boxes }} as boxes
        inner join {{ other.images }} as images using (image_key)
        inner join {{ other.classes }} as classes using (class_key)
    ) as b using (image_id, label)
    where a.verdict != b.verdict
{% else %}
    select
        object_id,
        if(a.object_id is null, 'gained', 'lost') as change
    from ({{ found("stored_objects", "stored_boxes", has_ids) }}) as a
    full join ({{ found(other.objects, other.boxes, has_ids) }}) as b using (object_id)
    where a.object_id is null or b.object_id is null
{% endif %}
)

select
    changes.change,
    boxes.* exclude (box_id, annotated_label, is_copy, verdict, reason, detection_id, overlap)
from changes
inner join boxes using (object_id)
qualify row_number() over (partition by object_id order by boxes.box_id) = 1
order by changes.change desc, object_id
