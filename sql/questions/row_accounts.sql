-- row_accounts: the loss and the influence of each row, in a figure of the whole run.
-- A box's `weight` is how much of the figure rests on it, and its `credit` that weight times its curve's value.
-- Grain: a row for each part of the figure, and each of the moves of figure_accounts.jinja in it.
-- Reads: `stored_boxes`, `stored_detections`, `stored_matches`, `stored_images`, `stored_classes`, `placed_detections`
{% from "macros/selection.jinja" import chosen_rows with context %}
with {{ chosen_rows(is_whole=true) }},

{% include measure.scores_file +%}
{% if stage.gives %}
select * from {{ stage.gives }}
{% else %}
,

{% include measure.accounts_file +%}

select
    part, counts, class_key, image_key, box_id, detection_id, reason,
    portion * slope as weight,
    portion * value * slope as credit,
    loss * price as loss,
    influence * slope as influence
from moves
inner join terms using (group_key, class_key, range_index, is_normalized, counts)
{% endif %}
