"""A batch's images as Arrow tables, and those as the sources of an evaluation."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import asdict

from oidsql.engine.step import Step
from oidsql.formats.batches.image_rows import Batch, ImageRows
from oidsql.formats.reading.parsed import parsed_source
from oidsql.formats.reading.rows import TableSource
from oidsql.formats.reading.source import Origin, Reading, Source, Truth, attribute_names
from oidsql.model.errors import OidsqlError, count
from oidsql.model.schema import BOX_COLUMNS, OPTIONAL_COLUMNS


class ArrowRows(Step, frozen=True):
    template = "read/arrays"
    relation: str
    types: dict[str, str]
    attributes: list[str]


class _Positions(Origin):
    def __init__(self, batch: Batch) -> None:
        super().__init__(batch.name)
        self.ids = [image.image_id for image in batch.images]
        self.ends = list(accumulate(image.rows for image in batch.images))

    def locate(self, row: int) -> str:
        place = bisect_left(self.ends, row)
        return f"{self.name}, image {self.ids[place]!r}, box {row - 1 - (self.ends[place - 1] if place else 0)}"


def _typed(values: list[Any]) -> pa.Array:
    """Values of several types become text."""
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        return pa.array([None if value is None else str(value) for value in values])


def _joined(parts: Sequence[Any], lengths: Sequence[int]) -> pa.Array:
    """The images' arrays as one column. An image that lacks its array has nulls."""
    given = [part for part in parts if part is not None]
    if given[0].ndim == 2:
        offsets = np.concatenate([[0], *(np.full(len(part), part.shape[1]) for part in given)]).cumsum()
        column = pa.LargeListArray.from_arrays(offsets, np.concatenate([part.ravel() for part in given]))
    elif (values := np.concatenate(given)).dtype.kind in "biuf":
        column = pa.array(values.astype(float) if values.dtype == np.float16 else values)
    else:
        column = _typed(values.tolist())
    if len(given) == len(parts):
        return column
    is_given = np.repeat([part is not None for part in parts], lengths)
    return column.take(pa.array(is_given.cumsum() - 1, mask=~is_given))


def _own_keys(images: Sequence[ImageRows]) -> tuple[list[str], list[str]]:
    """The user's keys that are of the rows, since they have a value for each everywhere; and those of the images."""
    fits: dict[str, bool] = {}
    is_single: dict[str, bool] = {}
    for image in images:
        for key, values in image.own.items():
            fits[key] = fits.get(key, True) and values is not None
            is_single[key] = is_single.get(key, True) and key in image.facts
    return [key for key in fits if fits[key]], [key for key in fits if is_single[key] and not fits[key]]


def box_format_of(batch: Batch, stated: str | None, option: str) -> str:
    """A stated format is applied later, to whatever this gives."""
    declared = {image.box_format for image in batch.images if "boxes" in image.columns}
    formats = {name or stated or "xyxy" for name in declared} | ({stated} if stated else set())
    if len(formats) > 1:
        remedy = f"Leave {option} out." if stated else "Give all images one format."
        raise OidsqlError(f"The boxes of {batch.name} are said to be {' and '.join(sorted(formats))}.\n{remedy}")
    if len({"boxes" in image.columns for image in batch.images if image.rows}) > 1:
        raise OidsqlError(f"Some images of {batch.name} have boxes, and others only shapes. Give all the same keys.")
    return "xyxy" if stated else min(formats, default="xyxy")


def rows_of(reading: Reading, batch: Batch, kind: str) -> Source:
    """`kind` is "objects" or "detections"."""
    option = "box_format" if kind == "detections" else "truth_box_format"
    box_format: str | None = box_format_of(batch, getattr(reading.options, option), option)
    images = [image for image in batch.images if image.rows]
    lengths, names = [image.rows for image in images], dict.fromkeys(name for image in images for name in image.columns)
    sized_by = (
        None if "boxes" in names else next((name for name in ("segmentation", "keypoints") if name in names), None)
    )
    places = np.repeat(np.arange(len(images), dtype=np.int32), lengths)
    ids = pa.array([str(image.image_id) for image in images], pa.string())
    columns = {"image_id": pa.DictionaryArray.from_arrays(places, ids)}
    types = {"image_id": "varchar", "label": "varchar"} | ({"score": "double"} if kind == "detections" else {})
    optional = {name: of_type for name, of_type in OPTIONAL_COLUMNS[kind].items() if name in {*names, batch.needed}}
    for name in [*types, *optional][1:]:
        columns[name] = _joined([image.columns.get(name) for image in images], lengths) if images else pa.nulls(0)
    if sized_by:
        box_format = None
    else:
        sides = np.concatenate([np.empty((4, 0)), *(image.columns["boxes"].T for image in images)], axis=1)
        columns |= dict(zip(BOX_COLUMNS[box_format or ""], map(pa.array, sides), strict=True))
        types |= dict.fromkeys(BOX_COLUMNS[box_format or ""], "double")
    keys = [
        key for key in _own_keys(batch.images)[0] if any(key in image.own for image in images)
    ] * reading.keeps_extras
    own = dict(zip(attribute_names(keys), keys, strict=True))
    columns |= {name: _joined([image.own.get(key) for image in images], lengths) for name, key in own.items()}
    return Source(
        _Positions(batch),
        ArrowRows(reading.db.register(pa.table(columns)), types | optional, list(own)),
        columns=list(optional),
        box_format=box_format,
        units=batch.units,
        sized_by=sized_by,
        attributes=dict.fromkeys(own, "typed"),
    )


def _images(reading: Reading, batch: Batch) -> Source:
    images = batch.images
    sizes = [image.size for image in images]
    columns = {
        "image_id": pa.array([str(image.image_id) for image in images], pa.string()),
        "width": pa.array([size and size[0] for size in sizes], pa.float64()),
        "height": pa.array([size and size[1] for size in sizes], pa.float64()),
        "file_name": _typed([image.facts.get("file_name") for image in images]),
    }
    types = dict(zip(columns, ("varchar", "double", "double", "varchar"), strict=True))
    keys = [key for key in _own_keys(images)[1] if key != "file_name"] * reading.keeps_extras
    own = dict(zip(attribute_names(keys), keys, strict=True))
    columns |= {name: _typed([image.facts.get(key) for image in images]) for name, key in own.items()}
    select = ArrowRows(reading.db.register(pa.table(columns)), types, list(own))
    return Source(Origin(batch.name), select, columns=list(types), attributes=dict.fromkeys(own, "typed"))


def truth_of(reading: Reading, batch: Batch) -> Truth:
    return Truth(
        "arrays",
        "coco-bbox",
        objects=[rows_of(reading, batch, "objects")],
        images=_images(reading, batch),
        lists_images=True,
        has_settled_units=True,
        numeric_image_ids=all(isinstance(image.image_id, int) for image in batch.images),
    )


def padded_targets(batch: Batch) -> list[str]:
    verdicts = {image.seems_padded for image in batch.images} - {None}
    return [
        "The targets seem to be fractions of a padded canvas, whose share of the image they do not state. They fit "
        "only predictions of the same canvas, and sizes come out too small. Process each image with do_pad=False, or "
        "give the original annotations."
    ] * (verdicts == {True})


def with_own_lists(source: Source, batch: Batch) -> Source:
    """Ultralytics' results name their files and classes, as a whole COCO file does, and are matched by those names."""
    if not batch.images or not all(image.class_names and "file_name" in image.facts for image in batch.images):
        return source
    files = [(str(image.image_id), image.facts["file_name"]) for image in batch.images]
    classes = [(str(label), str(name)) for label, name in batch.images[0].class_names.items()]
    return TableSource(
        **asdict(source),
        own_images=parsed_source(source.origin, {"image_id": "varchar", "file_name": "varchar"}, files),
        own_classes=parsed_source(source.origin, {"label": "varchar", "name": "varchar"}, classes),
    )


def unusable_rows(batch: Batch) -> list[str]:
    rows = sum(image.unusable for image in batch.images)
    return [
        f"{count(rows, 'detection')} with NaN, infinity or a huge number. Such a box or skeleton is a false positive, "
        "and a detection whose score is NaN is left out."
    ] * bool(rows)
