-- The index of released masks, with each PNG file's pixels as run lengths.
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
