-- saved_outputs: Ultralytics' detections under the dataset's ids. It names an image by its file's name, with or without
-- the extension and the subfolders; a name that fits several images is left as written. JSON gives a name of
-- digits without its leading zeros.
-- Grain: that of the rows.
-- Reads: a source, `image_keys`
with spelled as (
    select
        image_id,
        unnest([
{% if is_json %}
            image_id,
            regexp_extract(image_id, '^0*([0-9]+)$', 1),
{% endif %}
            parse_filename(file_name),
            regexp_replace(parse_filename(file_name), '\.[^.]*$', ''),
            regexp_replace(replace(file_name, '/', '_'), '\.[^.]*$', '')
        ]) as written
    from image_keys
),

aliases as (
    select
        written,
        min(image_id) as image_id
    from spelled
    where written != ''
    group by written
    having count(distinct image_id) = 1
),

given as (
    select
        *,
        row_number() over () as saved_row
    from ({{ rows }}) as saved
)

select
    given.* exclude (saved_row, image_id, label),
    coalesce(aliases.image_id, {{ "stems.image_id, " if is_json }}given.image_id) as image_id,
    coalesce(classes.new, given.label) as label
from given
left join aliases on given.image_id = aliases.written
{% if is_json %}
left join aliases as stems on regexp_replace(given.image_id, '\.[a-zA-Z]+$', '') = stems.written
{% endif %}
left join ({{ classes }}) as classes on given.label = classes.old
order by given.saved_row
