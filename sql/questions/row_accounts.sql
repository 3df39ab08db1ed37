-- row_accounts: the loss and the influence of each row, in a figure of the whole run.
-- Grain: that of the accounts in figure_accounts.jinja.
-- Reads: `stored_boxes`, `stored_detections`, `stored_matches`, `stored_images`, `stored_classes`, `placed_detections`
{% from "macros/selection.jinja" import chosen_rows with context %}
with {{ chosen_rows(is_whole=true) }},

{% include measure.scores_file +%}
{% if share.count > 1 %}
select * from ranked
{% else %}
,

{% include measure.accounts_file +%}

select * exclude (group_key, row_class, is_normalized) from accounts
{% endif %}
