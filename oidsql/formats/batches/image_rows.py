"""One side of one image, copied out of its tensors."""

from __future__ import annotations

from typing import Any

import msgspec

from oidsql.model.value import Value

ImageId = int | str


class Wanted(Value, frozen=True):
    """Which side is read, and which of its shapes."""

    has_scores: bool
    # "segmentation" or "keypoints", if the protocol scores those.
    needed: str | None = None
    # Whether they are kept though they are not needed, since no protocol has been named.
    keeps_shapes: bool = False
    # Whether a fault must show now, though the evaluation would find it too.
    is_eager: bool = False

    def keeps(self, shape: str) -> bool:
        return self.keeps_shapes or shape == self.needed


class ImageRows(msgspec.Struct):
    image_id: ImageId | None = None
    rows: int = 0
    # NumPy arrays with an entry for each row: `boxes`, and columns of our input tables.
    columns: dict[str, Any] = {}
    # The format that the boxes declare, if they do, and whether their source fixes them as pixels.
    box_format: str | None = None
    is_in_pixels: bool = False
    # The width and height of the image, and of its masks.
    size: tuple[float, float] | None = None
    mask_size: tuple[int, int] | None = None
    # The user's other keys: as arrays, or None where one has no value for each row; and as values of the whole image.
    own: dict[str, Any] = {}
    facts: dict[str, Any] = {}
    # The name of each label, if the model knows them.
    class_names: Any = None
    # For a target that was resized to other proportions: whether its boxes leave free what padding would.
    seems_padded: bool | None = None
    # How many detections held a value that is no usable number.
    unusable: int = 0


class Batch(Value, frozen=True):
    """`name` is what a message calls it."""

    name: str
    images: list[ImageRows]
    # The shape that the protocol scores, whose column it has even without a row.
    needed: str | None = None
    units: str = "pixels"
