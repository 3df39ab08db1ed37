-- background: the rows that only stand for an image with nothing in it, or the rest. A row that names a real class or
-- has a score is not one of them, so the row checks report its missing box. A placeholder such as 0, 0, 0, 0 counts
-- as no box, unless its class has real boxes too.
-- Grain: that of the rows.
-- Reads: a staged source
{% set row = schema.ROW_COLUMNS[kind] %}
{% set is_empty %}
({% for name in box %}({{ name }} is null or isnan({{ name }})){{ " and " if not loop.last }}{% endfor %})
{% endset %}
{% set is_placeholder %}
({% for name in box %}coalesce({{ name }} <= 0 or {{ name }} = 1 or isnan({{ name }}), true){{ " and " if not loop.last }}{% endfor %})
{% endset %}
{% set is_nothing %}
regexp_replace(lower(coalesce(label, 'nan')), '[ _-]', '', 'g') in (
    'nan', 'none', 'background', 'bg', 'negative', 'empty', 'nofinding', 'nofindings', 'noobject', 'noobjects'
)
{% endset %}
select
{% if wanted == "rest" %}
    * exclude ({{ row }}, file_row_number),
    ({{ row }} - {{ rows_before }})::integer as {{ schema.FILE_ROW_COLUMNS[kind] }}
{% else %}
    {{ "image_id" if kind == "objects" else row }}
{% endif %}
from {{ rows }}
where {{ "not " if wanted == "rest" }}(
{% if kind == "detections" %}
    score is null
{% else %}
    image_id is not null
{% endif %}
{% if has_class and kind == "objects" %}
    and case when {{ is_placeholder }} then {{ is_nothing }} else false end
    {% if wanted != "candidates" %}
    and (
        {{ is_empty }} or coalesce(label, '') not in (
            select label
            from {{ rows }}
            where label is not null and {{ is_nothing }} and not {{ is_placeholder }}
            union
            -- In fractions, 0, 0, 1, 1 is the whole image: a real box, if that image has other objects.
            select coalesce(label, '')
            from {{ rows }}
            where
                {{ is_nothing }} and greatest({{ box | join(", ") }}) = 1
                and image_id in (select image_id from {{ rows }} where not {{ is_nothing }})
                and not exists (select 1 from {{ rows }} where {{ box[2] }} > 2 and isfinite({{ box[2] }}))
        )
    )
    {% endif %}
{% else %}
    and {{ is_empty }}
{% endif %}
{% if has_class and kind == "detections" %}
    and class_key is null and lower(coalesce(trim(written_label), '')) in ('', 'nan')
{% endif %}
)
{% if wanted != "candidates" %}
order by {{ row }}
{% endif %}
