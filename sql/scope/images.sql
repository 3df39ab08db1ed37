-- scope_images: which images are evaluated, and in which task each is matched. Tasks follow the order of the
-- predictions file, so each reads one stretch of it.
-- Grain: one row per `image_key`.
-- Reads: `input_images`
{% from "engine/shares.jinja" import share_of %}
select
    image_key,
    image_rank,
    coalesce(image_row, 0) as image_row,
    width as image_width,
    height as image_height,
    object_count,
    detection_count,
    first_detection,
    last_detection,
    case
        when not is_selected then {{ "outside the subset" | reason }}
{% if sample %}
        when md5_number_lower(image_id) > {{ (sample * (2 ** 64 - 1)) | int }}::hugeint then {{ "outside the subset" | reason }}
{% endif %}
        when not in_truth{{ " and detection_count = 0" if judges_strays }} then {{ "unknown image" | reason }}
    end as exclusion,
    {{ share_of("detection_count + object_count * %d + 1" % object_cost, "first_detection, image_key", tasks) }} as part
from input_images
order by part
