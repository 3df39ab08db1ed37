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
        -- Decoding is the slow step. It is spared where loading did it, or where there is no box to compare with.
        case
            when {{ "false" if geometry.sizes_from_masks else "pair_key not in (select pair_key from boxes)" }} then null
{% if data.detections.findings.bounded_by_masks is defined %}
            when mask_runs is not null
                then { 'runs': mask_runs, 'area': area, 'x': x_min, 'y': y_min, 'width': width, 'height': height, 'fault': null::varchar }
{% endif %}
            else {{ decoded() }}
        end as mask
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
