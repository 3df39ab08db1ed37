"""Image labels, which have no place in the image."""

from oidsql.model.geometry import Geometry


class Label(Geometry, frozen=True, tag="label"):
    noun, overlap_name = "image labels", ""
    # Where its rows come with boxes, the views show those.
    measured_as, has_written_box = "box", True
    has_place = False
    box_steps = ("boxes",)
