"""An image's masks and keypoints, as the columns of our input tables."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oidsql.formats.batches.tensors import as_array
from oidsql.geometry.mask_functions import coco_masks, compressed


def written_masks(masks: Sequence[Any]) -> Any:
    """Polygons or run lengths, as COCO's JSON."""
    texts = (
        json.dumps(mask, default=lambda item: item.decode() if isinstance(item, bytes) else item.tolist())
        if mask
        else None
        for mask in masks
    )
    return np.fromiter(texts, object, len(masks))


def _is_written(mask: object) -> bool:
    """A list of polygons could be taken for rows of pixels, but those are whole numbers."""
    return isinstance(mask, Mapping) or (
        isinstance(mask, list) and (not mask or any(value % 1 or value > 1 for value in mask[0]))
    )


def _encoded(masks: Any) -> list[Any]:
    masks = masks if hasattr(masks, "shape") else as_array(masks)
    if len(masks.shape) == 4 and masks.shape[1] == 1:
        masks = masks[:, 0]
    if len(masks.shape) != 3:
        raise ValueError(f"its masks have the shape {tuple(masks.shape)}, not (N, height, width)")
    # Probabilities, which resizing can take a little below 0, count from a half, and logits from 0. They are compared
    # on their own device, to move less.
    is_soft = "float" in str(masks.dtype) and not masks.min() < -0.5
    pixels = as_array(masks > (0.5 if is_soft else 0), copy=False)
    return list(coco_masks().encode(np.asfortranarray(pixels.view(np.uint8).transpose(1, 2, 0))))


def measured_run_lengths(masks: Sequence[Mapping[str, Any]]) -> list[Any]:
    """Their areas, and the x, y, width and height of their boxes."""
    from oidsql.geometry.run_lengths import measure  # It needs Numba, and boxes must not.

    heights, widths = (list(map(int, sides)) for sides in zip(*(mask["size"] for mask in masks), strict=True))
    counts = (mask["counts"].decode() if isinstance(mask["counts"], bytes) else mask["counts"] for mask in masks)
    strings = [
        runs if isinstance(runs, str) else compressed(list(runs), *size)
        for runs, *size in zip(counts, heights, widths, strict=True)
    ]
    is_whole, *measures = measure(strings, heights, widths)
    if not is_whole.all() or len({*zip(heights, widths, strict=True)}) > 1:
        raise ValueError(f"the run lengths of its masks do not each add up to {widths[0]} x {heights[0]} pixels")
    return [values.astype(float) for values in measures]


def mask_columns(masks: Any) -> tuple[dict[str, Any], tuple[int, int] | None]:
    """`segmentation` and, unless they are polygons, `area` and `boxes` as corners; and the masks' width and height."""
    if not isinstance(masks, list | tuple) or not _is_written(masks[0]):
        masks = _encoded(masks)
    columns = {"segmentation": written_masks(masks)}
    if not all(isinstance(mask, Mapping) for mask in masks):
        return columns, None
    areas, left, top, across, down = measured_run_lengths(masks)
    height, width = masks[0]["size"]
    return columns | {"area": areas, "boxes": np.column_stack([left, top, left + across, top + down])}, (
        int(width),
        int(height),
    )


def keypoint_rows(keypoints: Any, rows: int) -> Any:
    """x, y and visibility of each point, in one row for each object. Points without a visibility are labelled."""
    points = as_array(keypoints, float)
    if points.ndim == 3 and points.shape[2] == 2:
        points = np.concatenate([points, np.ones_like(points[..., :1])], axis=2)
    if points.size % (3 * rows) or (points.ndim == 3 and (len(points), points.shape[2]) != (rows, 3)):
        raise ValueError(f"its keypoints have the shape {points.shape}, not ({rows}, points, 3)")
    return points.reshape(rows, -1)
