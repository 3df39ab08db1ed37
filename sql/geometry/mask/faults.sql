-- faults: the first mask that cannot be compared.
-- Grain: at most one row.
-- Reads: `boxes`, `candidates`, `part_images`
with shapes as (
    select 'objects' as kind, object_id as file_row, image_key, mask.fault, mask_rows, mask_columns
    from boxes
    where exclusion is null and mask is not null
    union all
    select 'detections', prediction_id, image_key, mask.fault, mask_rows, mask_columns from candidates where image_exclusion is null
),

sizes as (
{% if geometry.has_own_file %}
    select
        image_key,
        arg_min(mask_columns, (kind != 'objects', file_row)) as width,
        arg_min(mask_rows, (kind != 'objects', file_row)) as height
    from shapes
    group by image_key
{% else %}
    select image_key, try_cast(image_width as integer) as width, try_cast(image_height as integer) as height from part_images
{% endif %}
),

faults as (
    select kind, file_row, 'its mask cannot be used: ' || fault as fault from shapes where fault is not null
    union all
    select
        kind,
        file_row,
        format('its mask is {} x {}, but its image {{ "has a mask of" if geometry.has_own_file else "is" }} {} x {}', mask_columns, mask_rows, width, height)
    from shapes
    inner join sizes using (image_key)
    where shapes.fault is null and (mask_columns != width or mask_rows != height)
)

select * from faults
order by kind desc, file_row
limit 1
