"""Masks, as run lengths or polygons."""

from oidsql.engine.database import Database
from oidsql.geometry import mask_functions
from oidsql.model.geometry import Geometry


class Mask(Geometry, frozen=True, tag="mask"):
    noun, overlap_name = "masks", "IoU"
    # Comparing every mask with those of other classes would mean decoding them all, so there a mask is its box.
    measured_as, has_written_box = "box", True
    columns = ("segmentation", "mask_width", "mask_height")
    drawn_columns = ("segmentation",)
    also_carries = ("object_id", "is_mask_row")
    box_steps, detection_steps, fault_steps = ("boxes",), ("detections",), ("faults",)
    gives_bounds = takes_boxes = True
    bytes_per_row = 2000

    # Whether a detection's size is that of its mask even where it has a box.
    sizes_from_masks: bool = False
    # Open Images has its masks in a file of their own, with their sizes.
    has_own_file: bool = False

    @property
    def joins_boxes(self) -> bool:
        return self.has_own_file

    @property
    def reads_image_size(self) -> bool:
        return not self.has_own_file

    def template(self, step: str) -> str:
        return super().template("joined_boxes" if step == "boxes" and self.has_own_file else step)

    def warm_up(self) -> None:
        mask_functions.load_loops()

    def register(self, db: Database) -> None:
        mask_functions.register(db)
