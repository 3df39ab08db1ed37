-- images: Every image, with its size and attributes.
select * exclude (image_key) from keyed_images
