"""Upright rectangles."""

from oidsql.model.geometry import Geometry


class Box(Geometry, frozen=True, tag="box"):
    noun, overlap_name = "boxes", "IoU"
    measured_as, has_written_box = "box", True
