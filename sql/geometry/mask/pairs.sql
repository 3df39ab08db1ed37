-- pairs: by mask IoU, or IoA against a group or a crowd. Each image and class is one call, which reads each mask once.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `candidates`, `boxes`
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
with {{ entrants() }},

truth as (
    select
        pair_key,
        list(box_id order by box_id) as box_ids,
        list(encode(mask.runs) order by box_id) as masks,
        list(is_group order by box_id) as are_groups,
        min(mask_rows) as mask_rows,
        min(mask_columns) as mask_columns
    from targets
    group by pair_key
),

found as (
    select
        pair_key,
        list(detection_id order by detection_id) as detection_ids,
        list(encode(mask.runs) order by detection_id) as masks
    from entrants
    semi join truth using (pair_key)
    group by pair_key
),

matrices as materialized (
    select
        detection_ids,
        box_ids,
        mask_overlaps(found.masks, truth.masks, are_groups, mask_rows, mask_columns) as matrix
    from found
    inner join truth using (pair_key)
),

cells as (
    select
        detection_ids,
        box_ids,
        unnest(range(len(matrix))) as cell,
        unnest(matrix) as overlap
    from matrices
),

compared as (
    select
        {{ pair_columns() }},
        touching.overlap
    from (
        select
            detection_ids[cell // len(box_ids) + 1] as detection_id,
            box_ids[cell % len(box_ids) + 1] as box_id,
            overlap
        from cells
        where overlap > 0
    ) as touching
    inner join entrants as detections using (detection_id)
    inner join targets as boxes using (box_id)
)

{{ close_enough("compared") }}
