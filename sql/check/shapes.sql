-- The first mask or skeleton that cannot be compared, as (kind, file_row, fault).
{% set tables = (("objects", "object_id", objects), ("detections", "prediction_id", detections)) %}
with shapes as (
{% for kind, file_row, rows in tables %}
    {{ "union all" if not loop.first }}
    select
        '{{ kind }}' as kind,
        {{ file_row }} as file_row,
        image_key,
    {% if rules.similarity == "mask" %}
        mask.fault,
        mask_rows,
        mask_columns
    {% else %}
        case
            when coalesce(len(keypoints), 0) != {{ 3 * rules.sigmas | length }}
                then format(
                    'it has {} keypoint values, where {{ rules.sigmas | length }} points need {{ 3 * rules.sigmas | length }}. For another skeleton pass --sigmas',
                    coalesce(len(keypoints), 0)
                )
            when list_count(keypoints) < len(keypoints) or not isfinite(list_sum(keypoints)) then 'a keypoint is not a number'
        end as fault
    {% endif %}
    from {{ rows }}
    where {{ "exclusion is null" if kind == "objects" else "image_exclusion is null" }}{{ " and mask is not null" if rules.similarity == "mask" and kind == "objects" }}
{% endfor %}
),

faults as (
    select kind, file_row, {{ "'its mask cannot be used: ' || " if rules.similarity == "mask" }}fault as fault from shapes where fault is not null
{% if rules.similarity == "mask" %}
    union all
    select
        kind,
        file_row,
        format('its mask is {} x {}, but its image {} {} x {}', mask_columns, mask_rows, '{{ "has a mask of" if rules.joins_masks else "is" }}', width, height)
    from shapes
    inner join (
    {% if rules.joins_masks %}
        select
            image_key,
            arg_min(mask_columns, (kind != 'objects', file_row)) as width,
            arg_min(mask_rows, (kind != 'objects', file_row)) as height
        from shapes
        group by image_key
    {% else %}
        select image_key, try_cast(width as integer) as width, try_cast(height as integer) as height from part_images
    {% endif %}
    ) as images using (image_key)
    where shapes.fault is null and (mask_columns != width or mask_rows != height)
{% endif %}
)

select * from faults
order by kind desc, file_row
limit 1
