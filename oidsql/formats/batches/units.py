"""Whether a side's boxes are pixels or fractions, and whether the two sides can be compared."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from oidsql.formats.batches.image_rows import Batch, ImageRows
from oidsql.model.errors import OidsqlError

# No fraction of an image comes near this.
LARGEST_FRACTION = 2
SIZES = "Give each target its width and height, or give both sides in pixels."


def _boxes(images: Sequence[ImageRows]) -> Any:
    return np.concatenate([np.empty((0, 4)), *(image.columns["boxes"] for image in images if "boxes" in image.columns)])


def are_fractions(images: Sequence[ImageRows]) -> bool:
    """Most boxes decide. Whole numbers, however small, are pixels."""
    boxes = _boxes([image for image in images if not image.is_in_pixels])
    large = np.count_nonzero((boxes > LARGEST_FRACTION).any(axis=1))
    return bool(large * 2 < len(boxes) and (boxes % 1).any())


def _are_orderly(images: Sequence[ImageRows], are_corners: bool) -> bool:
    """Whether the boxes are varied and well formed, as those of a collapsed or a diverged model are not."""
    boxes = _boxes(images)
    if not len(boxes) or boxes.max() < 0.25:
        return False
    sides = boxes[:, 2:] - boxes[:, :2] * are_corners
    is_proper = (sides > 0).all(axis=1) & (boxes.min(axis=1) > -0.2 * boxes.max())
    return bool(is_proper.mean() >= 0.9 and len(np.unique(boxes[:1000], axis=0)) >= 3)


def has_sizes(truth: Sequence[ImageRows]) -> bool:
    return all(image.size for image in truth)


def check_units(predictions: Batch, truth: Batch, box_format: str | None, *, needs_pixels: bool) -> None:
    """For images of unknown size: refuse two sides that are plainly in different units."""
    in_fractions = are_fractions(truth.images)
    if in_fractions and needs_pixels:
        raise OidsqlError(f"The boxes of {truth.name} are fractions, but the protocol measures in pixels.\n{SIZES}")
    is_mixed = in_fractions != are_fractions(predictions.images) and _boxes(truth.images).size
    is_plain = in_fractions or _boxes(truth.images).max(initial=0) > 10
    if is_mixed and is_plain and _are_orderly(predictions.images, box_format in (None, "xyxy")):
        units = ("fractions", "pixels") if in_fractions else ("pixels", "fractions")
        raise OidsqlError(
            f"The boxes of {truth.name} are in {units[0]}, but the predicted ones in {units[1]}.\n{SIZES}"
        )


def with_units(predictions: Batch, truth: Batch, *, can_convert: bool) -> tuple[Batch, Batch]:
    """Where the sizes are unknown, the predictions can only be in the units of the ground truth."""
    truth = truth.replace(units=units_of(truth))
    return predictions.replace(units=units_of(predictions) if can_convert else truth.units), truth


def units_of(batch: Batch) -> str:
    return "fractions" if are_fractions(batch.images) else "pixels"
