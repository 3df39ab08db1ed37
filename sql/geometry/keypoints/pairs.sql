-- pairs: by object keypoint similarity: the mean, over the object's flagged points, of a Gaussian of the distance.
-- An object with no flagged point is compared, on all points, with a rectangle three times its size.
-- Grain: one row per `detection_id` and `box_id`.
-- Reads: `candidates`, `boxes`
{% from "macros/scoring.jinja" import close_enough, entrants, pair_columns with context %}
with {{ entrants() }},

objects as (
    select
        * exclude (keypoints),
        len(list_filter(keypoints, lambda item, place: place % 3 = 0 and item > 0)) as flagged, -- noqa: PRS
        size + {{ (2.0 ** -52) | literal }} as scale,
        -- Each point becomes the rectangle that distances are measured to, or null if it does not count.
        list_transform(range({{ geometry.sigmas | length }}), lambda point: case
            when flagged = 0 then [x_min - width, x_min + width * 2, y_min - height, y_min + height * 2]
            when keypoints[3 * point + 3] > 0
                then [keypoints[3 * point + 1], keypoints[3 * point + 1], keypoints[3 * point + 2], keypoints[3 * point + 2]]
        end) as aims
    from targets
),

compared as materialized (
    select
        {{ pair_columns() }},
        list_sum(list_transform(boxes.aims, lambda aim, point: case when aim is not null then exp(-( -- noqa: PRS
            pow(greatest(aim[1] - detections.keypoints[3 * point - 2], detections.keypoints[3 * point - 2] - aim[2], 0), 2)
            + pow(greatest(aim[3] - detections.keypoints[3 * point - 1], detections.keypoints[3 * point - 1] - aim[4], 0), 2)
        ) / {{ geometry.variances | literal }}[point] / boxes.scale / 2) end))
        / if(boxes.flagged = 0, {{ geometry.sigmas | length }}, boxes.flagged) as overlap
    from entrants as detections
    inner join objects as boxes on detections.pair_key = boxes.pair_key
)

{{ close_enough("compared") }}
