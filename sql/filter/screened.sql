-- screened: each detection in the units of the evaluation, with what excludes it before any cap.
-- Grain: one row per detection_id. Among equal scores, the lower `tie` is matched first.
{% from "macros/geometry.jinja" import rectangle with context %}
{% from "macros/keys.jinja" import pair_key, tie with context %}
with placed as (
    select
        detections.detection_id,
        detections.prediction_id,
        detections.image_key,
        detections.class_key,
        {{ pair_key("detections.image_key", "detections.class_key") }} as pair_key,
        detections.score,
        {{ tie(rules.match_ties, "detections") }} as tie,
        {{ rectangle("detections", "detections") }},
        detections.area,
        detections.segmentation,
        detections.mask_width,
        detections.mask_height,
        detections.keypoints,
        detections.subject_label,
        detections.object_label,
        {{ schema.SECOND_BOX | join(", ") }},
        images.image_rank,
        images.image_row,
{% if excludes_images %}
        images.exclusion::reason as image_exclusion,
{% else %}
        null::reason as image_exclusion,
{% endif %}
        {{ "classes.exclusion" if excludes_classes else "null" }}::reason as class_exclusion
    from {{ detections }} as detections
    inner join {{ images }} as images on detections.image_key = images.image_key
{% if excludes_classes %}
    inner join scope_classes as classes on detections.class_key = classes.class_key
{% endif %}
)

select
    *,
{% if rules.judges == "label_space" %}
    greatest(width * height, 0) as size
{% else %}
    {{ "area" if "area" in data.detections.columns else "width * height" }} as size
{% endif %}
from placed
