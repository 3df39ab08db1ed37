"""Segments of a panoptic map. A predicted one comes with the pixels that it shares with each true one."""

from oidsql.model.geometry import Geometry


class Segment(Geometry, frozen=True, tag="segment"):
    noun, overlap_name = "panoptic segments", "IoU"
    measured_as, has_written_box = "segment", False
    columns, predicted_columns = ("png_id", "area", "png_hash"), ("shared_png_ids", "shared_pixels", "area")
    fault_steps = ("faults",)
    bytes_per_row = 500
