"""Per-image arrays from a training loop: a list of dicts with `boxes`, `labels` and `scores`."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from oidsql.engine.step import Step
from oidsql.formats.format import Format, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading.parsed import parsed_source
from oidsql.formats.reading.source import Origin, Reading, Source, Truth, attribute_names
from oidsql.model.errors import OidsqlError

_OURS = {"labels": "label", "scores": "score", "iscrowd": "crowd_flag", "difficult": "difficult_flag", "area": "area"}
_OF_IMAGE = ("image_id", "width", "height")
Images = Sequence[Mapping[str, Any]]


class BoxesOfImages(Step, frozen=True):
    template = "read/arrays"
    relation: str
    ours: list[str]
    attributes: list[str]


class _Positions(Origin):
    def __init__(self, name: str, ends: list[int]) -> None:
        super().__init__(name)
        self.ends = ends

    def locate(self, row: int) -> str:
        image = bisect_left(self.ends, row)
        return f"{self.name}[{image}], box {row - 1 - (self.ends[image - 1] if image else 0)}"


def _plain(values: Any) -> Any:
    """NumPy arrays and tensors, on any device, as lists."""
    return values.tolist() if hasattr(values, "tolist") else values


def _of_image(image: Mapping[str, Any], key: str, default: object = None) -> Any:
    value = _plain(image.get(key, default))
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _read(reading: Reading, name: str, images: Images, required: tuple[str, ...]) -> Source:
    import pyarrow as pa

    optional = () if "scores" in required else ("iscrowd", "difficult", "area")
    keys = [*required, *(key for key in optional if any(key in image for image in images))]
    extras = [key for key in images[0] if key not in {"boxes", "masks", *keys, *_OF_IMAGE} and _is_per_box(images, key)]
    values: dict[str, list[Any]] = {key: [] for key in (*keys, *extras)}
    corners, ends = array("d"), []
    for index, image in enumerate(images):
        try:
            boxes = _plain(image["boxes"])
            if set(map(len, boxes)) - {4}:
                raise ValueError("boxes must have the shape (N, 4)")
            corners.extend(chain.from_iterable(boxes))
            for key, column in values.items():
                given = _plain(image[key]) if key in image or key in required else [None] * len(boxes)
                if len(given) != len(boxes):
                    raise ValueError(f"it has {len(boxes)} boxes but {len(given)} {key}")
                column.extend(given)
        except (KeyError, TypeError, ValueError) as error:
            fault = f"it has no {error}" if isinstance(error, KeyError) else error
            raise OidsqlError(f"{name}[{index}]: {fault}. Give each image boxes, {' and '.join(required)}.") from None
        ends.append(len(corners) // 4)

    own = dict(zip(extras, attribute_names(extras), strict=True))
    try:
        offsets = pa.array([0, *ends], pa.int32())
        columns = {
            (own | _OURS)[key]: pa.ListArray.from_arrays(offsets, pa.array(column)) for key, column in values.items()
        }
    except (pa.ArrowException, OverflowError) as error:
        raise OidsqlError(f"{name}: {error}. Give labels, scores and flags one type each.") from None
    flat = pa.Array.from_buffers(pa.float64(), len(corners), [None, pa.py_buffer(corners)])
    columns["box_values"] = pa.ListArray.from_arrays(offsets, pa.FixedSizeListArray.from_arrays(flat, 4))
    columns["image_id"] = pa.array([str(_of_image(image, "image_id", index)) for index, image in enumerate(images)])
    ours = [_OURS[key] for key in keys]
    relation = reading.db.register(pa.table(columns))
    return Source(
        _Positions(name, ends),
        BoxesOfImages(relation, ours, list(own.values())),
        columns=[column for column in ours if column not in ("label", "score")],
        box_format="xyxy",
        units="pixels",
        attributes=dict.fromkeys(own.values(), "typed"),
    )


def _is_per_box(images: Images, key: str) -> bool:
    try:
        return all(
            not isinstance(image[key], str)
            and getattr(image[key], "ndim", 1) == 1
            and len(image[key]) == len(image["boxes"])
            for image in images
        )
    except (KeyError, TypeError):
        return False


def _is_arrays(given: object) -> bool:
    first = given[0] if isinstance(given, list | tuple) and given else None
    return isinstance(first, Mapping) and "boxes" in first and "category_id" not in first


def _read_truth(given: GivenTruth) -> Truth:
    reading, images = given.reading, given.value
    reading.files.note(given.role, "(in memory)")
    objects = _read(reading, "ground_truth", images, ("labels",))
    rows = [
        (str(_of_image(image, "image_id", index)), _of_image(image, "width"), _of_image(image, "height"))
        for index, image in enumerate(images)
    ]
    listed = parsed_source(Origin("ground_truth"), {"image_id": "varchar", "width": "double", "height": "double"}, rows)
    is_numeric = isinstance(_of_image(images[0], "image_id", 0), int)
    return Truth(
        "arrays", "coco-bbox", objects=[objects], images=listed, lists_images=True, numeric_image_ids=is_numeric
    )


def _read_predictions(given: GivenPredictions) -> Source:
    reading, images, truth = given.reading, given.value, given.truth
    reading.files.note(given.role, "(in memory)")
    if "image_id" not in images[0] and isinstance(truth, Sequence) and _is_arrays(truth):
        if len(images) != len(truth):
            raise OidsqlError(
                f"There are {len(truth)} images of ground truth but {len(images)} of predictions, and no image_id to "
                "pair them by. Give both lists the same images in the same order, or give each dict an image_id."
            )
        ids = [_of_image(image, "image_id", index) for index, image in enumerate(truth)]
        images = [{**image, "image_id": image_id} for image, image_id in zip(images, ids, strict=True)]
    elif "image_id" not in images[0]:
        raise OidsqlError(
            "predictions[0] has no image_id. Each dict needs one, unless the ground truth is such a list too."
        )
    return _read(reading, "predictions", images, ("labels", "scores"))


FORMAT = Format(
    "arrays",
    truth=Reader(lambda given: _is_arrays(given.value), _read_truth),
    predictions=Reader(lambda given: _is_arrays(given.value), _read_predictions),
)
