-- scope_classes: which classes are evaluated, and in which task each is ranked.
-- Grain: one row per `class_key`.
-- Reads: `input_classes`
{% from "engine/shares.jinja" import share_of %}
{% from "macros/text.jinja" import word_count %}
select
    class_key,
    description_type,
    {{ word_count("name") }} as words,
    case
{% if needs_hierarchy %}
        when not in_hierarchy then {{ "class outside the hierarchy" | reason }}
{% endif %}
        when not is_listed then {{ "class not listed" | reason }}
    end as exclusion,
    {{ share_of("detection_count + 1", "class_key", tasks) }} as bucket
from input_classes
