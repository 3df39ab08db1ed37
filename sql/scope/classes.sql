-- scope_classes: which classes are evaluated, and in which task each is ranked.
-- Grain: one row per class.
{% from "macros/text.jinja" import word_count %}
select
    class_key,
    description_type,
    {{ word_count("name") }} as words,
    case
{% if rules.expands and data.has_hierarchy %}
        when not in_hierarchy then {{ "class outside the hierarchy" | reason }}
{% endif %}
        when not is_listed then {{ "class not listed" | reason }}
    end as exclusion,
    -- A class goes to the task that its middle row falls in.
    (
        sum(detection_count + 1) over (order by class_key rows unbounded preceding) - detection_count // 2 - 1
    )::bigint * {{ tasks }} // (sum(detection_count + 1) over ())::bigint as bucket
from input_classes
