-- scope_images: which images are evaluated, and in which task each is matched.
-- Grain: one row per image. Tasks follow the order of the predictions file, so each reads one stretch of it.
{% set judges_strays = rules.judges == "all" and not data.lists_images %}
select
    image_key,
    image_rank,
    coalesce(image_row, 0) as image_row,
    width,
    height,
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
{% if tasks > 1 %}
    (
        sum(detection_count + object_count * {{ object_cost }} + 1) over (order by first_detection, image_key rows unbounded preceding) - 1
    )::bigint * {{ tasks }} // (sum(detection_count + object_count * {{ object_cost }} + 1) over ())::bigint as part
{% else %}
    0 as part
{% endif %}
from input_images
order by part
