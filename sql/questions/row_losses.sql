-- row_losses: each row that loses some of a figure, and why. One that is right at the threshold of the views, but wrong
-- at a stricter one, is a loose box. `class_key` is that of its curve, which is -1 for a pool of classes.
-- Grain: one row per `figure`, `box_id` and `detection_id`.
-- Reads: the rows' accounts
select
    image_key, class_key, loss as ap_loss, part as figure,
    coalesce(reason::varchar, if(counts > 0, 'over the cap', 'loose box')) as reason,
    box_id, detection_id
from ({{ accounts }}) as accounts
-- Only a segment whose IoU is above 1, by a wrong area, gains more than rounding does.
where loss not between -1e-15::double and 0
