"""From whatever holds several images to a list of them, and from two such lists to pairs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from oidsql.formats.batches.frameworks import fields_of, is_image
from oidsql.formats.batches.from_annotations import from_annotations, records_of
from oidsql.formats.batches.from_arrays import NoScores, from_arrays
from oidsql.formats.batches.image_rows import Batch, ImageRows, Wanted
from oidsql.formats.batches.tensors import as_array, as_scalar
from oidsql.model.errors import OidsqlError, count

# The keys of a padded batch that say how many rows of each image are real.
_COUNTS = ("num_boxes", "num_detections", "num_dets", "valid_detections")
_ONE_FOR_EACH_ROW = ("boxes", "bboxes", "labels", "class_labels", "scores", "masks", "keypoints")


def is_coco_object(given: object) -> bool:
    return hasattr(given, "dataset") and hasattr(given, "getAnnIds")


def is_batch(given: object) -> bool:
    listed = list(given.values()) if isinstance(given, Mapping) else given
    items = listed[:20] if isinstance(listed, list | tuple) else []
    # An image without detections can be None, or an empty dict.
    is_blank = bool(items) and all(item is None or (isinstance(item, dict) and not item) for item in items)
    return is_image(given) or is_coco_object(given) or any(map(is_image, items)) or is_blank


def _is_stacked(given: Mapping[str, Any]) -> bool:
    """Whether each of its values holds several images, as a padded tensor or as a list."""
    labels = given.get("labels", given.get("class_labels"))
    boxes: Any = given.get("boxes", given.get("bboxes"))
    if hasattr(boxes, "shape"):
        return len(boxes.shape) == 3
    first: Any = labels[0] if labels is not None and len(labels) else None
    return len(first.shape) == 1 if hasattr(first, "shape") else isinstance(first, list | tuple)


def _unstacked(given: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    images = len(next(given[key] for key in _ONE_FOR_EACH_ROW if key in given))
    lengths = {
        key: len(value) for key, value in given.items() if getattr(value, "ndim", isinstance(value, list | tuple))
    }
    if uneven := [key for key in (*_ONE_FOR_EACH_ROW, "image_id") if key in given and lengths.get(key, 1) != images]:
        raise ValueError(f"it has {count(images, 'image')}, but its {uneven[0]} has {lengths.get(uneven[0], 1)}")
    for index in range(images):
        fields = {key: value[index] if lengths.get(key) == images else value for key, value in given.items()}
        key = "labels" if "labels" in fields else "class_labels"
        counts = [int(as_scalar(fields.pop(name))) for name in _COUNTS if name in fields]
        if counts or "valid" in fields:
            labels = as_array(fields[key])
            if not all(0 <= number <= len(labels) for number in counts):
                raise ValueError(f"its image {index} is said to have {counts[0]} of {count(len(labels), 'row')}")
            is_real = as_array(fields.pop("valid", True), bool) & (np.arange(len(labels)) < min([*counts, len(labels)]))
            fields[key] = np.where(is_real, labels.astype(float), -1)
        yield fields


def _items(given: Any) -> Iterator[tuple[object, Any]]:
    """Each image, with the id under which it was given, if it was."""
    if is_coco_object(given):
        yield from ((None, record) for record in records_of(given.dataset))
    elif isinstance(given, Mapping) and not is_image(given):
        yield from given.items()
    elif isinstance(given, Mapping) and _is_stacked(given):
        yield from ((None, fields) for fields in _unstacked(given))
    elif is_image(given):
        yield None, given
    elif isinstance(given, Sequence) and not isinstance(given, str):
        yield from ((None, item) for item in given)
    else:
        raise ValueError(f"it is a {type(given).__name__}. Give a list with a dict of boxes and labels for each image")


def read_batch(name: str, given: Any, wanted: Wanted, order: str) -> Batch:
    """`order` says, for a message, in which order the two sides are given."""
    images, place = list[ImageRows](), name
    try:
        for key, item in _items(given):
            place = f"{name}[{len(images) if key is None else key!r}]"
            fields = fields_of(item, wanted.has_scores)
            fields = fields if key is None else {**fields, "image_id": key}
            is_listed = isinstance(fields.get("annotations"), list | tuple) and "boxes" not in fields
            images.append((from_annotations if is_listed else from_arrays)(fields, wanted))
    except NoScores as error:
        raise OidsqlError(f"{place}: {error}, so it looks like ground truth.\nAre the two swapped? {order}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise OidsqlError(f"{place}: {fault}.\ndocs/training.md lists what an image can hold.") from None
    return Batch(name, images, wanted.needed)


def are_alike(one: ImageRows, other: ImageRows) -> bool:
    """Whether they are one image twice. A model's output can vary a little with the rest of its batch."""
    return (
        one.rows == other.rows
        and all(
            np.allclose(one.columns[name], other.columns[name], rtol=1e-3, atol=1e-3)
            for name in one.columns.keys() & other.columns.keys() & {"boxes", "score"}
        )
        and np.array_equal(one.columns.get("label", ()), other.columns.get("label", ()))
    )


def other_objects(place: str, image: ImageRows) -> OidsqlError:
    return OidsqlError(
        f"{place}: the image_id {image.image_id!r} was given before, with other objects.\n"
        "Give each image an id of its own in the whole dataset, or give no ids."
    )


def each_once(batch: Batch, truth: Batch | None = None) -> Batch:
    """Of a repeated image, the last stands. Its predictions may differ only if its ground truth is repeated too."""
    times = Counter(str(image.image_id) for image in truth.images) if truth else Counter()
    kept: dict[str, ImageRows] = {}
    for place, image in enumerate(batch.images):
        if (key := str(image.image_id)) in kept and times[key] < 2 and not are_alike(kept[key], image):
            raise other_objects(f"{batch.name}[{place}]", image)
        kept[key] = image
    return batch.replace(images=list(kept.values()))


def has_ids(batch: Batch) -> bool:
    lacking = [place for place, image in enumerate(batch.images) if image.image_id is None]
    if 0 < len(lacking) < len(batch.images):
        raise OidsqlError(f"{batch.name}[{lacking[0]}] has no image_id, but others have one. Give all one, or none.")
    return not lacking


def need_same_length(predictions: Batch, truth: Batch) -> None:
    if len(predictions.images) != len(truth.images):
        raise OidsqlError(
            f"There are {len(truth.images)} images of ground truth but {len(predictions.images)} of predictions, "
            "and no image_id to pair them by. Give both the same images in the same order, or give each an image_id."
        )
