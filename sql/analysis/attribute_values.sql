{# How many values each of the user's columns has, and whether each measure of size is known. #}
{% set relations = {"boxes": "(from slice_boxes where counted_lanes != 0)", "images": "(from keyed_images where is_evaluated)", "classes": "(from keyed_classes where is_evaluated)"} %}
{% for scope, columns in names.items() if columns or scope == "boxes" %}
    {% set sizes = ["relative_area", "pixel_area"] if scope == "boxes" else [] %}
{{ "union all" if not loop.first }}
select
    '{{ scope }}' as scope,
    unnest({{ (columns + sizes) | literal }}) as name,
    unnest({{ ([true] * columns | length + [false] * sizes | length) | literal }}) as is_attribute,
    unnest([
    {% for name in columns %}
        count(distinct hash({{ name | identifier }})){{ "," if sizes or not loop.last }}
    {% endfor %}
    {% for name in sizes %}
        count({{ name }}){{ "," if not loop.last }}
    {% endfor %}
    ]) as distinct_values
from {{ relations[scope] }} as given
{% endfor %}
