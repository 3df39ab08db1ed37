-- side_ids: for each side file: how many of its ids the ground truth has too, with examples from both.
-- Grain: one row per `side`.
-- Reads: `image_keys`, `class_keys`, `input_objects`, `input_labels`, and the side tables
{% macro used(kind, key, tables) -%}
(from {{ kind }}_keys semi join ({% for table in tables %}{{ " union all " if not loop.first }}select {{ key }} from input_{{ table }}{% endfor %}) as used using ({{ key }}))
{%- endmacro %}
{% set images = "listed_images" if data.lists_images else used("image", "image_key", ["objects", "labels"]) %}
{% set classes = used("class", "class_key", ["objects", "labels"]) %}
{% set checks = [
    ("image_table" in sides, "image table", "image_table", images, "image_id"),
    ("image_list" in sides, "image list", "image_list", images, "image_id"),
    ("class_list" in sides and not data.has_relationships, "class list", "class_list", "hierarchy" if "hierarchy" in sides else classes, "label"),
    (data.labels.rows and data.truth_format not in ("lvis", "omnilabel"), "labels", used("image", "image_key", ["labels"]), used("image", "image_key", ["objects"]), "image_id"),
] %}
{% for is_given, side, given, truth, key in checks if is_given %}
{{ "union all" if not loop.first }}
select
    {{ side | literal }} as side,
    count(given.id) as ids,
    count(*) filter (where given.id = truth.id) as shared,
    min(given.id, 3) filter (where truth.id is null) as strays,
    min(truth.id, 3) as truth_ids
from (select distinct {{ key }} as id from {{ given }} as side) as given
full join (select distinct {{ key }} as id from {{ truth }} as side) as truth on given.id = truth.id
{% else %}
select null as side limit 0
{% endfor %}
