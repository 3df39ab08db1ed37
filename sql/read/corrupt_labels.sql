-- corrupt_labels: the label files whose images Ultralytics leaves out, each with its first fault.
-- Grain: one row per `file_index`.
-- Reads: the boxes of lines
with judged as (
    select
        file_index,
        image_id,
        line,
        case
{% if size %}
            when len(numbers) != {{ size }} then 'it has ' || (len(numbers) + 1) || ' values, not {{ size + 1 }}'
{% else %}
            when len(numbers) < 4 or len(numbers) % 2 = 1 then 'it has ' || (len(numbers) + 1) || ' values'
            when len(numbers) = 4 and max(len(numbers)) over (partition by file_index) > 5
                then 'it is a box among polygons'
{% endif %}
            when not regexp_full_match(label, '[0-9]{1,9}'){{ " or try_cast(label as integer) >= " ~ classes if classes }}
                then 'the class ' || label || ' is not among the names'
            when greatest(x_center, y_center, width, height) > 1.01 or least(x_center, y_center) < -0.01
                then 'a value is not a fraction of the image'
            when least(width, height) < 0 then 'a side is negative'
        end as fault
    from ({{ boxes }}) as boxes
)

select
    file_index,
    min(image_id) as image_id,
    min(line) as line,
    arg_min(fault, line) as fault
from judged
where fault is not null
group by file_index
order by file_index
