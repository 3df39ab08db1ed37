-- stray_frames: how many predicted images that the ground truth lacks come just before the first frame of one of its
-- series, and how many just after the last.
-- Grain: one row.
-- Reads: `input_images`
{% from "macros/text.jinja" import frame_number, frame_series %}
with frames as (
    select in_truth, {{ frame_series("image_id") }} as series, {{ frame_number("image_id") }} as frame
    from input_images
    where in_truth or detection_count > 0
),

spans as (
    select series, min(frame) as first_frame, max(frame) as last_frame from frames where in_truth group by series
)

select
    count(*) filter (where frame = first_frame - 1) as early,
    count(*) filter (where frame = last_frame + 1) as late
from frames
inner join spans using (series)
