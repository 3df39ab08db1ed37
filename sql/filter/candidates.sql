-- candidates: each detection in the units of the evaluation, with whatever but the image's labels keeps it out of
-- matching. An early exclusion applies before the labels are looked at, a late one after. Of equal scores, the lower
-- tie is matched first.
-- Grain: one row per `detection_id`.
-- Reads: the task's detections and images, `scope_classes`, and the cuts of the cap, if it is exceeded
{% from "geometry/box/shape.jinja" import bounds %}
{% import shape_macros as shape %}
{% from "macros/scoring.jinja" import packed, ranked_score %}
with placed as (
    select
        detections.* exclude ({{ (("score",) + placing.replaced) | join(", ") }}), {{ ranked_score(matching) }} as score, image_rank, image_row,
        {{ bounds(placing) }},
        {{ packed(pair_key, "detections.") }} as pair_key,
        {{ packed(match_ties, "detections.") }} as tie,
        if({{ excludes_images | literal }}, images.exclusion::reason, null) as image_exclusion,
        {{ "classes.exclusion" if excludes_classes else "null" }}::reason as class_exclusion
    from {{ detections }} as detections
    inner join {{ images }} as images using (image_key)
    {{ "inner join scope_classes as classes using (class_key)" if excludes_classes }}
)

select
    placed.*,
    greatest(coalesce(area, {{ shape.area("placed") }}), {{ judging.smallest_size | literal }}) as size,
    case
        when {{ may_be_flat | literal }} and (width > 0 and height > 0 and not isnan(width + height)) is not true then {{ "flat box" | reason }}
        when {{ (judging.drops == "empty") | literal }} and not size > 0 then {{ "flat box" | reason }}
    end as shape_exclusion,
    {{ "placed.score < cuts.score or (placed.score = cuts.score and placed.tie > cuts.tie)" if cuts else "false" }} as is_cut,
    coalesce(image_exclusion, class_exclusion, if(is_cut and {{ caps_first | literal }}, {{ "over the cap" | reason }}, null)) as early_exclusion,
    coalesce(shape_exclusion, if(is_cut, {{ "over the cap" | reason }}, null)) as late_exclusion
from placed
{{ "left join %s as cuts on placed.%s = cuts.scope" % (cuts, judging.cap.key) if cuts }}
