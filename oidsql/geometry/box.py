"""Upright rectangles."""

from oidsql.model.geometry import Geometry


class Box(Geometry, frozen=True, tag="box"):
    noun, overlap_name = "boxes", "IoU"
    measured_as, has_written_box = "box", True

    # Whether the overlap of a match is found in 32-bit numbers, as Ultralytics finds it.
    has_single_overlap: bool = False

    def template(self, step: str) -> str:
        return super().template("single_pairs" if step == "pairs" and self.has_single_overlap else step)
