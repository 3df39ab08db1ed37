-- candidates: the same, each with its mask checked and in one form. A detection that has only a box is that rectangle.
-- Grain: one row per `detection_id`.
-- Reads: `candidates`, `boxes`, `part_images`
{% from "geometry/mask/decoding.jinja" import decoded, with_written_mask %}
with written as (
    select * replace (
        coalesce(nullif(segmentation, '[]'), to_json([[x_min, y_min, x_min, y_max, x_max, y_max, x_max, y_min]])::varchar) as segmentation
    )
    from candidates
),

decoded as (
    select
        * exclude (segmentation, mask_runs, mask_text),
{% if geometry.sizes_from_masks %}
        {{ decoded() }} as mask
{% else %}
        -- Decoding is the slow step, and a detection with no box of its class is never compared.
        case when pair_key in (select pair_key from boxes) then {{ decoded() }} end as mask
{% endif %}
    from ({{ with_written_mask("written", "part_images") }}) as parsed
)

select *
{% if geometry.sizes_from_masks %}
    replace (
        mask.area as size,
        coalesce(
            if({{ (judging.drops == "empty") | literal }} and not mask.area > 0, {{ "flat box" | reason }}, null),
            if(is_cut, {{ "over the cap" | reason }}, null)
        ) as late_exclusion
    )
{% endif %}
from decoded
