-- class_aliases: a key for each label that the scan did not find, after --class-map.
-- Grain: one row per `written`.
-- Reads: `staged_detections`, `class_keys`, the class map
{% from "macros/text.jinja" import clean_id %}
with strays as (
    select
        written_label as written,
        {{ clean_id("written_label") }} as label
    from (select distinct written_label from staged_detections where written_label is not null) as given
),

mapped as (
    select
        strays.written,
        coalesce(class_map.new, strays.label) as label
    from strays
    left join ({{ mapped }}) as class_map on strays.label = class_map.old
)

select
    mapped.written,
    mapped.label,
    known.class_key is null as is_new,
    coalesce(
        known.class_key,
        (select count(*) from class_keys)
        + dense_rank() over (partition by known.class_key is null order by mapped.label) - 1
    )::integer as class_key
from mapped
left join class_keys as known on mapped.label = known.label
