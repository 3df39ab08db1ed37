"""Quadrilaterals, of which a turned rectangle is the usual kind."""

from oidsql.model.geometry import Geometry


class OrientedBox(Geometry, frozen=True, tag="oriented_box"):
    noun, overlap_name = "oriented boxes", "IoU"
    measured_as, has_written_box = "oriented_box", False
    columns = coordinate_lists = ("quadrilateral",)
    bytes_per_row = 500
