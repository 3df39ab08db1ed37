-- For each column of text or JSON, the narrowest type that keeps every value. "007" stays text, and so does a long id.
with spellings as (
    select distinct
        unnest(range(1, {{ kinds | length + 1 }})) as place,
        unnest([{% for name in kinds %}{{ name | identifier }}::varchar{{ ", " if not loop.last }}{% endfor %}]) as written
    from ({{ rows }}) as given
),

types as (
    select
        place,
        case
            when regexp_full_match(item, '-?(0|[1-9][0-9]{0,17})(\.0)?') then 1
            when regexp_full_match(item, '-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?([eE][-+][0-9]{1,2})?|NaN') then 2
            when lower(item) in ('true', 'false') then 4
            else 8
        end
        -- With three digits after a comma, it could be thousands.
        | if(regexp_full_match(item, '-?[1-9][0-9]{0,2},[0-9]{3}'), 8, 0) as seen
    from (select place, trim(written) as item from spellings) as trimmed
    where item != ''
)

select
{% for name in kinds %}
    case bit_or(seen) filter (where place = {{ loop.index }})
        when 1 then 'bigint' when 2 then 'double' when 3 then 'double' when 4 then 'boolean' else 'varchar'
    end as type_{{ loop.index }}{{ "," if not loop.last }}
{% endfor %}
from types
