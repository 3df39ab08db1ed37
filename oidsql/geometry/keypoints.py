"""Skeletons: a fixed number of points, each with its own tolerance."""

from oidsql.model.geometry import Geometry


class Keypoints(Geometry, frozen=True, tag="keypoints"):
    noun, overlap_name = "keypoints", "OKS"
    # OKS means nothing between two classes, so there a skeleton is its box.
    measured_as, has_written_box = "box", True
    columns = ("keypoints", "area")
    drawn_columns = ("keypoints",)
    also_carries = ("object_id", "keypoint_count", "size")
    box_steps, fault_steps = ("boxes",), ("faults",)
    gives_bounds = True
    bytes_per_row = 4000

    sigmas: tuple[float, ...] = ()

    @property
    def variances(self) -> list[float]:
        return [(sigma * 2) ** 2 for sigma in self.sigmas]
