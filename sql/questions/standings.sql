-- standings: the runs of each group, the best first, each with its difference from that one.
-- Grain: a row for each run of each group, and of each class in it if asked.
-- Reads: `stored_classes`, the differences, and the intervals
{% from "macros/slices.jinja" import named_keys, same_row %}
select
    {{ named_keys(slice) }}{{ names | literal }}[figures.run + 1] as run,
    figures.ap_b as ap,
    bounds.ap_low,
    bounds.ap_high,
    figures.difference,
    if(figures.run = figures.reference, figures.difference, figures.low) as low,
    if(figures.run = figures.reference, figures.difference, figures.high) as high,
    figures.is_significant,
    figures.images,
    figures.boxes
from ({{ differences }}) as figures
inner join ({{ intervals }}) as bounds on {{ same_row("figures", "bounds", ["run", "group_key", "row_class"]) }}
left join stored_classes as classes on figures.row_class = classes.class_key
order by figures.group_key, figures.row_class, figures.ap_b desc nulls last, figures.run
