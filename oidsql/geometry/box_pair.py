"""Relationships: a subject's box and an object's, each with a class of its own."""

from oidsql.model.geometry import Geometry
from oidsql.model.schema import SECOND_BOX


class BoxPair(Geometry, frozen=True, tag="box_pair"):
    noun, overlap_name = "relationships", "IoU"
    # Across classes, a relationship is its subject's box.
    measured_as, has_written_box = "box", True
    columns = ("subject_label", "object_label", *SECOND_BOX)
    drawn_columns = SECOND_BOX
