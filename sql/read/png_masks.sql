-- png_masks: the index of released masks, with each PNG file's pixels as run lengths.
-- Grain: that of the index.
-- Reads: the index, and the PNG files
with decoded as (
    select
        * exclude (mask_path),
        png_mask(mask_path) as png
    from ({{ rows }}) as given
)

select
    * exclude (png),
    png.segmentation,
    png.width as mask_width,
    png.height as mask_height
from decoded
