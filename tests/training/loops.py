"""COCO-style scenes as a training loop would hand them out, and pycocotools' figures for them."""

import contextlib
import copy
import gzip
import io
import json
from collections import defaultdict

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import SHARED, random_coco


def real(name, results="dt"):
    return [
        json.loads(gzip.decompress((SHARED / "data/coco" / name / f"{side}.json.gz").read_bytes()))
        for side in ("gt", results)
    ]


def loaded(truth, results):
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = copy.deepcopy(truth)
        coco.createIndex()
        return coco, coco.loadRes(copy.deepcopy(results))


def evaluated(evaluator, sides, kind="bbox", **params):
    """The evaluator, and the summary that it printed."""
    judge = evaluator(*sides, kind)
    vars(judge.params).update(params)
    with contextlib.redirect_stdout(io.StringIO()):
        judge.evaluate()
        judge.accumulate()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if kind == "keypoints" or len(judge.params.maxDets) > 2:
            judge.summarize()
    return judge, printed.getvalue()


def reference(truth, results, kind="bbox", tolerance=1e-9):
    stats = evaluated(COCOeval, loaded(truth, results), kind)[0].stats
    assert 0.02 < stats[0] < 0.98
    return pytest.approx([None if figure == -1 else figure for figure in stats], abs=tolerance)


def figures(run):
    return list(run.summary.values())


def plain_scene(seed=0, images=24):
    """Without crowds and areas, which not every framework can carry. Quarters are exact in every float type."""
    truth, results = random_coco(seed, images)
    for row in (*truth["annotations"], *results):
        row["bbox"] = [round(value * 4) / 4 for value in row["bbox"]]
    for row in truth["annotations"]:
        row |= {"iscrowd": 0, "area": row["bbox"][2] * row["bbox"][3]}
    return truth, results


def with_masks(truth, results, shrink=4):
    """A smaller scene in which each row has an ellipse for a mask."""
    width, height = 640 // shrink, 480 // shrink
    down, across = np.ogrid[:height, :width]
    for image in truth["images"]:
        image |= {"width": width, "height": height}
    for row in (*truth["annotations"], *results):
        x, y, w, h = row["bbox"] = [
            value / shrink * scale for value, scale in zip(row["bbox"], (0.5, 0.5, 2, 2), strict=True)
        ]
        row["pixels"] = ((across - x - w / 2) / w) ** 2 + ((down - y - h / 2) / h) ** 2 < 0.25
    return truth, results


def as_run_lengths(rows, *, keep=()):
    encoded = [coco_mask.encode(np.asfortranarray(row["pixels"], np.uint8)) for row in rows]
    return [
        {key: value for key, value in row.items() if key in keep or key not in ("pixels", "bbox")}
        | {"segmentation": runs | {"counts": runs["counts"].decode()}, "area": float(row["pixels"].sum())}
        for row, runs in zip(rows, encoded, strict=True)
    ]


def with_keypoints(truth, results):
    spots = np.random.default_rng(0).random((17, 2))
    for number, row in enumerate((*truth["annotations"], *results)):
        x, y, w, h = row["bbox"]
        shown = [2 * ((number + point) % 5 > 0 and number % 11 > 0) for point in range(17)]
        row["keypoints"] = np.column_stack([spots * [w, h] + [x, y], shown]).ravel().tolist()
        row["num_keypoints"] = sum(map(bool, shown))
    return truth, results


def per_image(truth, results, convert=np.array):
    """The predictions and the targets, as torchvision's lists."""

    def side(rows, keys):
        by_image = defaultdict(list)
        for row in rows:
            by_image[row["image_id"]].append(row)
        for image in sorted(truth["images"], key=lambda image: image["id"]):
            own = by_image[image["id"]]
            boxes = np.array([row["bbox"] for row in own], float).reshape(-1, 4)
            arrays = {key: np.array([row[name] for row in own]) for key, name in keys.items() if name in rows[0]}
            arrays["boxes"] = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
            arrays["labels"] = np.array([row["category_id"] for row in own], int)
            yield {key: convert(values) for key, values in arrays.items()} | {"image_id": image["id"]}

    shapes = {"masks": "pixels", "keypoints": "keypoints"}
    targets = side(truth["annotations"], {"iscrowd": "iscrowd", "area": "area", "occluded": "occluded", **shapes})
    return list(side(results, {"scores": "score", **shapes})), list(targets)


def without(images, *keys):
    return [{key: value for key, value in image.items() if key not in keys} for image in images]


def fed(metric, predictions, targets, size=5):
    for first in range(0, len(targets), size):
        metric.update(predictions[first : first + size], targets[first : first + size])
    return metric
