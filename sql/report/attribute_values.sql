-- attribute_values: how many values each of some columns has, null being one. Each count keeps a hash table, so give
-- only a few.
-- Grain: one row.
-- Reads: `slice_boxes`, `keyed_images`, `keyed_classes`
{% set relations = {"boxes": "(from slice_boxes where counted_lanes != 0)", "images": "(from keyed_images where is_evaluated)", "classes": "(from keyed_classes where is_evaluated)"} %}
select
{% for name in names %}
    count(distinct hash(given.{{ name | identifier }})){{ "," if not loop.last }}
{% endfor %}
from {{ relations[scope] }} as given
