"""One image's COCO-style annotations, as a `COCO` object or Detectron2's dataset holds them. Each is taken as it is."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from oidsql.formats.batches.frameworks import PIXEL_CENTRE
from oidsql.formats.batches.from_arrays import NoScores, keep_own, settle_numbers, with_image_keys
from oidsql.formats.batches.image_rows import ImageRows, Wanted
from oidsql.formats.batches.shapes import keypoint_rows, measured_run_lengths, written_masks

_STANDARD = {"id", "image_id", "category_id", "bbox", "bbox_mode", "score", "area", "iscrowd", "ignore"}
_STANDARD |= {"segmentation", "keypoints", "num_keypoints"}
# Detectron2's numbers for a box in pixels.
_BOX_MODES = {0: "xyxy", 1: "xywh"}


def records_of(dataset: Mapping[str, Any], image_ids: Collection[Any] | None = None) -> Iterator[dict[str, Any]]:
    """Each image of a `COCO` object's `dataset`, or each of those named, with its annotations."""
    images, rows = {image["id"]: image for image in dataset.get("images", ())}, defaultdict(list)
    for annotation in dataset.get("annotations", ()):
        rows[annotation["image_id"]].append(annotation)
    for image_id in rows if image_ids is None else image_ids:
        facts = {key: value for key, value in images.get(image_id, {}).items() if key != "id"}
        yield facts | {"image_id": image_id, "annotations": rows.get(image_id, [])}


def from_annotations(record: Mapping[str, Any], wanted: Wanted) -> ImageRows:
    image, rows = with_image_keys(record), record["annotations"]
    image.rows, image.is_in_pixels = len(rows), True
    if not wanted.has_scores:
        of_image = {key: record[key] for key in record if key not in ("image_id", "width", "height", "annotations")}
        keep_own(image, of_image, -1)
    if not rows:
        return image
    first, modes = rows[0], {int(row.get("bbox_mode", 1)) for row in rows} if "bbox_mode" in rows[0] else {1}
    if len(modes) > 1 or not modes <= _BOX_MODES.keys():
        raise ValueError("its annotations need one bbox_mode, XYXY_ABS or XYWH_ABS")
    if wanted.has_scores and "score" not in first:
        raise NoScores("its annotations have no score")
    image.box_format, columns = _BOX_MODES[min(modes)], image.columns
    columns["label"] = np.array([row["category_id"] for row in rows])
    columns["boxes"] = np.array([row["bbox"] for row in rows], float).reshape(len(rows), 4)
    if "area" in first:
        columns["area"] = np.array([row.get("area") for row in rows], float)
    if wanted.has_scores:
        columns["score"] = np.array([row["score"] for row in rows], float)
    else:
        columns["crowd_flag"] = np.array([bool(row.get("iscrowd")) for row in rows], float)
    # A `COCO` object gives every box a rectangle as its mask, so masks are read only if they are scored.
    if wanted.needed == "segmentation":
        columns["segmentation"] = written_masks([row["segmentation"] for row in rows])
        if wanted.is_eager and (
            runs := [row["segmentation"] for row in rows if isinstance(row["segmentation"], Mapping)]
        ):
            measured_run_lengths(runs)
    elif wanted.needed == "keypoints":
        shift = PIXEL_CENTRE * ("bbox_mode" in first)
        points = keypoint_rows([row["keypoints"] for row in rows], len(rows))
        columns["keypoints"] = points - np.tile([shift, shift, 0], points.shape[1] // 3)
        if "num_keypoints" in first and not wanted.has_scores:
            columns["keypoint_count"] = np.array([row["num_keypoints"] for row in rows], np.int32)
    keep_own(image, {key: [row.get(key) for row in rows] for key in first if key not in _STANDARD}, len(rows))
    settle_numbers(image)
    return image
