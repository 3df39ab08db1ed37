-- attribute_types: for each column of text or JSON, the narrowest type that keeps its values apart. "007" stays text,
-- and so do a long id, and "1.1" beside "1.10". A column that is left out has no values.
-- Grain: one row per `name`.
-- Reads: a source's own columns
{% from "macros/text.jinja" import is_nan %}
with spellings as (
    select distinct
        unnest({{ kinds | list | literal }}) as name,
        unnest({{ kinds.values() | list | literal }}) as kind,
        unnest([{% for name in kinds %}trim(given.{{ name | identifier }}::varchar){{ ", " if not loop.last }}{% endfor %}]) as item
    -- Most columns have few values, and so do their combinations.
    from (select distinct {{ kinds | map("identifier") | join(", ") }} from ({{ rows }}) as every_row) as given
),

readings as (
    select
        name,
        case
            when regexp_full_match(item, '-?(0|[1-9][0-9]{0,17})(\.0)?') then 'bigint'
            -- With three digits after a comma, it could be thousands.
            when regexp_full_match(item, '-?[1-9][0-9]{0,2},[0-9]{3}') then 'varchar'
            when regexp_full_match(item, '-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?([eE][-+][0-9]{1,2})?') then 'double'
            when lower(item) in ('true', 'false') then 'boolean'
            else 'varchar'
        end as type,
        try_cast(replace(item, ',', '.') as double) as number,
        -- Rounding leaves a sign on zero. In JSON, 1 and 1.0 are the same number by the format's own rule.
        if(number = 0 and item != '-0', ltrim(item, '-'), item) as unsigned,
        if(kind = 'json', regexp_replace(unsigned, '\.0$', ''), unsigned) as spelling
    from spellings
    where item != '' and not {{ is_nan("item") }}
)

select
    name,
    case
        when bool_and(type = 'bigint') and count(distinct try_cast(spelling as bigint)) = count(distinct spelling) then 'bigint'
        when bool_and(type in ('bigint', 'double')) and count(distinct number) = count(distinct spelling) then 'double'
        when bool_and(type = 'boolean') and count(distinct lower(spelling)) = count(*) then 'boolean'
        else 'varchar'
    end as type
from readings
group by name
