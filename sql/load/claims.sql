-- claims: each prediction, once for every answered point of its image and class that it names or that its mask covers,
-- and at that point's place. One that claims none has one row, without a point_row. A mask stays with its first row.
-- Grain: one row per `detection_id`.
-- Reads: `input_objects`, `all_image_keys`, the detections
{% from "geometry/mask/decoding.jinja" import decoded, with_written_mask %}
{% set has_masks = "segmentation" in data.detections.columns %}
with given as not materialized ({{ rows }}),

answered as (select object_row, image_key, class_key, x_min as x, y_min as y from input_objects where point_answer != 'unsure'),

{% if has_masks %}
covering as materialized (
    select
        detection_id,
        asked.points,
        mask_covers(
            {{ decoded() }}['runs'], mask_rows, mask_columns,
            -- The thousandth keeps a fraction that was rounded down in its own pixel.
            list_transform(asked.points, lambda point: (
                least(greatest(floor(point.x * mask_columns + 0.001::double), 0), mask_columns - 1) * mask_rows
                + least(greatest(floor(point.y * mask_rows + 0.001::double), 0), mask_rows - 1)
            )::bigint)
        ) as covers
    from ({{ with_written_mask("given", "all_image_keys", "") }}) as masks
    inner join (
        select image_key, class_key, list({'object_row': object_row, 'x': x, 'y': y}) as points from answered group by all
    ) as asked using (image_key, class_key)
),

claimed as (
    select given.*, point.object_row, point.x, point.y
    from given
    left join (select detection_id, unnest(list_where(points, covers)) as point from covering) as covered using (detection_id)
)
{% else %}
claimed as (
    select given.*, answered.object_row, answered.x, answered.y
    from given
    left join answered
        on given.image_key = answered.image_key and given.class_key = answered.class_key
        and given.x_min::float = answered.x::float and given.y_min::float = answered.y::float
)
{% endif %}

select
    (row_number() over (order by claimed.detection_id, object_row))::integer as detection_id,
    image_key, class_key, score, object_row as point_row,
{% for name in data.detections.box_columns %}
    coalesce({{ name[0] }}, claimed.{{ name }}) as {{ name }},
{% endfor %}
{% for name in data.detections.columns if name not in ("prediction_id", "point_row") %}
    {{ "if(row_number() over (partition by claimed.detection_id order by object_row) = 1, segmentation, null)" if name == "segmentation" else name }} as {{ name }},
{% endfor %}
    prediction_id
from claimed
order by 1
