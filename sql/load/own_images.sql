-- own_images: the ground truth's id for each image that a file of predictions lists: by its whole file name, else
-- without the folder, else without the extension too. An image that is not found keeps its file name as its id.
-- Grain: a row for each listed image.
-- Reads: the file's images, `image_keys`
{% from "macros/text.jinja" import bare_id, clean_id %}
{% macro spellings(name) -%}
unnest([1, 2, 3]) as looseness, unnest([{{ name }}, regexp_replace({{ name }}, '^.*[/\\]', ''), {{ bare_id(name, "stem") }}]) as spelling
{%- endmacro %}
with own as (
    select distinct
        {{ clean_id("given.image_id") }} as old,
        given.file_name
    from ({{ rows }}) as given
),

known as (
    select image_id, {{ spellings("file_name") }} from image_keys
    union
    select image_id, {{ spellings("image_id") }} from image_keys
    where file_name is null or try_cast(image_id as hugeint) is null
),

closest as (
    select
        spelled.old,
        spelled.file_name,
        spelled.looseness,
        if(bool_or(known.image_id = spelled.old), spelled.old, min(known.image_id)) as image_id,
        count(*) = 1 or bool_or(known.image_id = spelled.old) as is_clear
    from (select *, {{ spellings("file_name") }} from own) as spelled
    inner join known on spelled.looseness = known.looseness and spelled.spelling = known.spelling
    group by spelled.old, spelled.file_name, spelled.looseness
    qualify spelled.looseness = min(spelled.looseness) over (partition by spelled.old, spelled.file_name)
)

select
    own.old,
    own.file_name,
    coalesce(closest.image_id, own.file_name, 'unnamed ' || own.old) as new,
    closest.image_id is not null as is_matched,
    coalesce(closest.is_clear, true)
    and count(*) over (partition by own.old) = 1
    and count(distinct own.file_name) over (partition by new) <= 1 as is_clear
from own
left join closest on own.old = closest.old and own.file_name = closest.file_name
