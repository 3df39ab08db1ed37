"""Checks one image's arrays, and takes the padding out. Whatever numbers a model gives, they are accepted."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.util import find_spec
from os import PathLike, fspath
from typing import Any

import numpy as np

from oidsql.formats.batches import shapes
from oidsql.formats.batches.image_rows import ImageRows, Wanted
from oidsql.formats.batches.tensors import as_array, as_scalar

LARGEST_COORDINATE, LARGEST_SCORE = 1e11, 1e300
FLAGS = {"iscrowd": "crowd_flag", "difficult": "difficult_flag"}
_OF_IMAGE = {"image_id", "width", "height", "box_format", "class_names", "seems_padded"}
_OF_BOTH_SIDES = {"boxes", "labels", "masks", "keypoints", *_OF_IMAGE}


class NoScores(ValueError):
    """The likeliest cause is that the two sides were swapped."""


def with_image_keys(fields: Mapping[str, Any]) -> ImageRows:
    """An image that has no rows yet."""
    image_id, width, height = (as_scalar(fields.get(key)) for key in ("image_id", "width", "height"))
    if fields.get("image_id") is not None and (image_id is None or not str(image_id).strip()):
        raise ValueError("its image_id is not one number or text")
    if isinstance(image_id, float):
        image_id = int(image_id) if image_id.is_integer() else str(image_id)
    size = (float(width), float(height)) if width and height else None
    return ImageRows(
        image_id,
        box_format=fields.get("box_format"),
        size=size,
        class_names=fields.get("class_names"),
        seems_padded=fields.get("seems_padded"),
    )


def _one_for_each(value: Any, rows: int) -> Any:
    """As an array, if it has one plain value for each row; otherwise None."""
    if hasattr(value, "shape"):
        return as_array(value) if tuple(value.shape) == (rows,) else None
    if not isinstance(value, list | tuple) or len(value) != rows:
        return None
    items = [as_scalar(item) for item in value]
    return np.fromiter(items, object) if items.count(None) == sum(item is None for item in value) else None


def keep_own(image: ImageRows, fields: Mapping[str, Any], rows: int) -> None:
    """Whether a key is of the rows or of the image can be unclear in one image, so both readings are kept."""
    for key, value in fields.items():
        if value is not None:
            image.own[str(key)] = _one_for_each(value, rows)
        if (fact := as_scalar(fspath(value) if isinstance(value, PathLike) else value)) is not None:
            image.facts[str(key)] = fact


def _labels(given: Any) -> Any:
    labels = as_array(given)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if labels.dtype.kind == "f" and not (np.isfinite(labels).all() and (labels % 1 == 0).all()):
        raise ValueError("its labels are not whole numbers")
    if labels.dtype.kind == "O" and not all(isinstance(label, int | str) for label in labels.flat):
        raise ValueError("its labels are not all numbers or names")
    if labels.dtype.kind in "OU" and not all(str(label).strip().encode() for label in labels.flat):
        raise ValueError("one of its labels is empty")
    if labels.ndim != 1:
        raise ValueError(f"its labels have the shape {labels.shape}, not (N,)")
    return labels.astype(np.int64 if labels.dtype.kind in "biuf" else str, copy=False)


def _numbers(fields: Mapping[str, Any], key: str) -> Any:
    values = as_array(fields[key], float)
    if values.shape[1:] not in ((), (1,)):
        raise ValueError(f"its {key} have the shape {values.shape}, not (N,)")
    return values.ravel()


def _boxes(given: Any) -> Any:
    boxes = as_array(given, float)
    if boxes.size and (boxes.ndim != 2 or boxes.shape[1] != 4):
        raise ValueError(f"its boxes have the shape {boxes.shape}, not (N, 4)")
    return boxes.reshape(-1, 4)


def _add_shapes(image: ImageRows, fields: Mapping[str, Any], wanted: Wanted) -> None:
    columns, masks, keypoints = image.columns, fields.get("masks"), fields.get("keypoints")
    are_needed = wanted.needed == "segmentation" or "boxes" not in columns
    if masks is not None and (are_needed or (wanted.keeps_shapes and find_spec("pycocotools"))):
        if len(masks) != image.rows:
            raise ValueError(f"it has {image.rows} labels but {len(masks)} masks")
        measured, image.mask_size = shapes.mask_columns(masks)
        columns["segmentation"] = measured["segmentation"]
        if are_needed and not wanted.has_scores:
            image.size = image.mask_size or image.size
        if are_needed and "area" in measured:  # Every framework sizes an array of pixels by those pixels.
            given = columns.get("area", measured["area"])
            columns["area"] = np.where(np.isnan(given), measured["area"], given)
        if "boxes" not in columns and "boxes" in measured and not wanted.has_scores:
            columns["boxes"], image.box_format, image.is_in_pixels = measured["boxes"], "xyxy", True
    if keypoints is not None and (wanted.keeps("keypoints") or "boxes" not in columns):
        columns["keypoints"] = shapes.keypoint_rows(keypoints, image.rows)
    if wanted.needed and wanted.needed not in columns:
        raise ValueError(
            f"it has no {'keypoints' if wanted.needed == 'keypoints' else 'masks'}, which the protocol scores"
        )
    if "boxes" not in columns and not (wanted.has_scores and columns.keys() & {"segmentation", "keypoints"}):
        raise ValueError("it has no boxes")


def _is_padding(columns: dict[str, Any]) -> Any:
    """A negative label; or a box that is all 0 or all -1, unless it has a score or an area above 0."""
    labels, boxes = columns["label"], columns.get("boxes")
    is_padding = labels < 0 if labels.dtype.kind == "i" else np.zeros(len(labels), bool)
    if boxes is not None and not (highest := boxes.max(axis=1)).min() > 0:
        is_blank = (highest <= 0) & (highest == boxes.min(axis=1))
        for name in columns.keys() & {"score", "area"}:
            is_blank &= ~(columns[name] > 0)
        is_padding |= is_blank
    return is_padding


def keep_rows(image: ImageRows, is_kept: Any) -> None:
    image.columns = {name: values[is_kept] for name, values in image.columns.items()}
    image.own = {key: None if values is None else values[is_kept] for key, values in image.own.items()}
    image.rows = int(is_kept.sum())


def settle_numbers(image: ImageRows) -> None:
    """A detection without a usable place is a false positive, and one without a score has no rank."""
    columns = image.columns
    is_unusable = np.zeros(image.rows, bool)
    for name in columns.keys() & {"boxes", "keypoints"}:
        if not np.abs(columns[name]).max(initial=0) < LARGEST_COORDINATE:
            is_lost = ~(np.abs(columns[name]) < LARGEST_COORDINATE).all(axis=1)
            if "score" not in columns:
                raise ValueError(f"row {is_lost.argmax()} of its {name} holds a value that is not a usable number")
            columns[name][is_lost] = 0
            is_unusable |= is_lost
    if "score" in columns and not np.isfinite(scores := columns["score"]).all():
        is_unusable |= ~np.isfinite(scores)
        columns["score"] = scores.clip(-LARGEST_SCORE, LARGEST_SCORE)
        keep_rows(image, ~np.isnan(scores))
    image.unusable = int(np.count_nonzero(is_unusable))


def from_arrays(fields: Mapping[str, Any], wanted: Wanted) -> ImageRows:
    """Raises ValueError or TypeError for malformed input."""
    image, given = with_image_keys(fields), {key: value for key, value in fields.items() if value is not None}
    ours = {"scores": "score"} if wanted.has_scores else {**FLAGS, "area": "area"}
    if wanted.has_scores and wanted.needed == "segmentation" and "mask_scores" in given:
        given["scores"] = given.pop("mask_scores")
    columns = image.columns = {name: _numbers(given, key) for key, name in ours.items() if key in given}
    if "boxes" in given:
        columns["boxes"] = _boxes(given["boxes"])
    if "labels" in given:
        columns["label"] = _labels(given["labels"])
    lengths = {
        "labels" if name == "label" else "scores" if name == "score" else name: len(values)
        for name, values in columns.items()
    }
    if len(set(lengths.values())) > 1:
        raise ValueError("it has " + " but ".join(f"{length} {name}" for name, length in lengths.items()))
    image.rows = next(iter(lengths.values()), len(given.get("masks", ())))
    keep_own(image, {key: given[key] for key in given if key not in _OF_BOTH_SIDES and key not in ours}, image.rows)
    if not lengths and given.keys() - _OF_IMAGE - image.facts.keys():
        raise ValueError(f"it has no boxes and no labels, only {', '.join(map(str, given))[:200]}")
    if not image.rows:
        image.columns = {}
        return image
    if wanted.has_scores and "score" not in columns:
        raise NoScores("it has no scores")
    if "label" not in columns:
        raise ValueError("it has no labels")
    for key, name in FLAGS.items():
        if name in columns and not (np.abs(columns[name]) == columns[name] ** 2).all():
            raise ValueError(f"its {key} holds other values than 1 and 0")
    if "area" in columns:
        columns["area"][~(columns["area"] > 0)] = np.nan
    _add_shapes(image, given, wanted)
    if (is_padding := _is_padding(columns)).any():
        keep_rows(image, ~is_padding)
    settle_numbers(image)
    return image
