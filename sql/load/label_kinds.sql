-- label_kinds: what a list of bare names can stand for: the ground truth's own names, or its numbers.
-- Grain: one row.
-- Reads: `listed_classes`, `staged_objects`, `staged_labels`
select
{% if "listed_classes" in sides %}
    (
        select if(count(listed.label) > 0, list(listed.label order by given.place), null)
        from unnest({{ names | literal }}) with ordinality as given (name, place)
        left join (
            select
                name,
                min(label) as label
            from listed_classes
            where name != label
            group by name
        ) as listed using (name)
    ) as by_name,
{% else %}
    null as by_name,
{% endif %}
    coalesce(bool_and(regexp_full_match(label, '[0-9]+')), true) as are_numbers
from (select distinct label from staged_objects union select distinct label from staged_labels) as used
