"""`Metric` and `COCOeval` beside their peers, on synthetic images in one process. Each time is the best of its rounds.

python benchmarks/training_loop.py DIR [--rounds 3] [--scale 1] [--seed 0]
"""

import argparse
import contextlib
import io
import json
import logging
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import hotcoco
import numpy as np
import torch
from pycocotools import coco, cocoeval
from timing import prepared
from vision import import_torchvision

import oidsql

BATCH, EPOCHS = 16, 200


def timed(work: Callable[[], float], rounds: int) -> tuple[float, float]:
    """The seconds, and the AP."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            figure = work()
        times.append(time.perf_counter() - start)
    return min(times), figure


def by_image(truth: dict, rows: list[dict]) -> list[list[dict]]:
    found = defaultdict(list)
    for row in rows:
        found[row["image_id"]].append(row)
    return [found[image["id"]] for image in truth["images"]]


def tensors(rows: list[dict], **keys: str) -> dict:
    boxes = torch.tensor([row["bbox"] for row in rows]).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    labels = torch.tensor([row["category_id"] for row in rows], dtype=torch.long)
    return {"boxes": boxes, "labels": labels} | {
        key: torch.tensor([row[name] for row in rows]) for key, name in keys.items()
    }


def fed(metric, predictions: list, targets: list):
    for first in range(0, len(targets), BATCH):
        metric.update(predictions[first : first + BATCH], targets[first : first + BATCH])
    return metric.compute()


def summarized(judge) -> float:
    judge.accumulate()
    judge.summarize()
    return judge.stats[0]


def evaluated(judge) -> float:
    judge.evaluate()
    return summarized(judge)


def streamed(truth: dict, objects: list, predictions: list) -> float:
    """hotcoco takes the annotations as dicts, and the detections as one array, which is made here from the tensors."""
    judge = hotcoco.StreamingEval(truth["categories"], iou_type="bbox")
    for first in range(0, len(objects), BATCH):
        images, rows = truth["images"][first : first + BATCH], []
        for image, found in zip(images, predictions[first : first + BATCH], strict=True):
            boxes, ids = found["boxes"].numpy(), np.full(len(found["boxes"]), image["id"])
            rows.append(
                np.column_stack([ids, boxes[:, :2], boxes[:, 2:] - boxes[:, :2], found["scores"], found["labels"]])
            )
        judge.update(images, [row for own in objects[first : first + BATCH] for row in own], np.concatenate(rows))
    return summarized(judge.finalize())


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-slow-peers", action="store_true")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    import_torchvision()
    from torchmetrics.detection import MeanAveragePrecision

    folder, _ = prepared("coco", given.folder, given.scale, given.seed)
    truth, results = (json.loads((folder / name).read_text()) for name in ("gt.json", "dt.json"))
    objects = by_image(truth, truth["annotations"])
    targets = [tensors(rows, iscrowd="iscrowd", area="area") for rows in objects]
    predictions = [tensors(rows, scores="score") for rows in by_image(truth, results)]
    with contextlib.redirect_stdout(io.StringIO()):
        loaded = coco.COCO(folder / "gt.json")
        sides = loaded, loaded.loadRes(results), "bbox"

    def torchmetrics() -> float:
        return float(fed(MeanAveragePrecision(backend="faster_coco_eval"), predictions, targets)["map"])

    ours = {
        "oidsql.Metric": lambda: fed(oidsql.Metric(), predictions, targets).headline,
        "hotcoco.StreamingEval": lambda: streamed(truth, objects, predictions),
        "oidsql.coco.COCOeval": lambda: evaluated(oidsql.coco.COCOeval(*sides)),
        "oidsql.Metric, 10 images": lambda: fed(oidsql.Metric(), predictions[:10], targets[:10]).headline,
    }
    slow = {"torchmetrics": torchmetrics, "pycocotools": lambda: evaluated(cocoeval.COCOeval(*sides))}
    for name, work in (ours | ({} if given.no_slow_peers else slow)).items():
        seconds, figure = timed(work, 1 if name in slow else given.rounds)
        print(f"{name}: {seconds:.3f} s, AP {figure:.6f}", flush=True)

    metric = oidsql.Metric()
    for epoch in range(1, EPOCHS + 1):
        fed(metric, predictions[:200], targets[:200])
        metric.reset()
        if epoch in (10, EPOCHS // 2, EPOCHS):
            print(f"After {epoch} epochs of 200 images: {resident_megabytes():.0f} MB", flush=True)


if __name__ == "__main__":
    main()
