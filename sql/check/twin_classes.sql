-- twin_classes: a class of the ground truth that no detection has, and that is spelled almost as another of its classes.
-- Grain: at most one row.
-- Reads: `input_classes`
{% from "macros/text.jinja" import has_spelling, plain_spelling %}
with spelled as (
    select label, object_count, detection_count, {{ plain_spelling("label") }} as plain
    from input_classes
    where object_count > 0 and length(label) > 1 and {{ has_spelling("label") }}
)

select odd.label, odd.object_count, usual.label as meant
from spelled as odd
inner join spelled as usual on odd.plain = usual.plain and odd.detection_count = 0 and usual.detection_count > 0
order by odd.label, meant
limit 1
