-- class_differences: the classes' rows of a comparison by class.
-- Grain: one row per `label`.
-- Reads: the differences by class
select *{{ " exclude (%s)" % without | join(", ") if without }}
from ({{ differences }}) as differences
where label is not null
{% if order %}
order by {{ order | join(", ") }}
{% endif %}
limit {{ limit | literal }}
