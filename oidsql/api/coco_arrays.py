"""Evaluates two `COCO` objects under pycocotools' parameters, and lays the curves out as its arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oidsql.api.run import Run
from oidsql.api.working import Evaluation, evaluate_inputs
from oidsql.engine.database import Database
from oidsql.engine.progress import Progress
from oidsql.engine.relations import AllRows
from oidsql.engine.system import system_errors
from oidsql.engine.workers import Threads
from oidsql.formats.batches.from_annotations import records_of
from oidsql.formats.batches.reading import read_batch
from oidsql.loading.in_memory import wanted_for
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Choices, Inputs, Resources
from oidsql.model.protocol import Figure, Protocol, Range
from oidsql.model.value import Value
from oidsql.scoring.protocols import COCO_BBOX, COCO_KEYPOINTS, COCO_SEGM
from oidsql.scoring.ranking import Ranking
from oidsql.scoring.steps import SampledPoints

PROTOCOLS = {"bbox": COCO_BBOX, "segm": COCO_SEGM, "keypoints": COCO_KEYPOINTS}
_ORDER = "COCOeval takes the ground truth first, and then the results of its loadRes."


class Asked(Value, frozen=True):
    """The parameters, as plain values. Without `uses_classes`, the classes are pooled."""

    iou_type: str
    image_ids: Sequence[Any]
    class_ids: Sequence[Any]
    uses_classes: bool
    thresholds: Sequence[float]
    recall_points: tuple[float, ...]
    caps: Sequence[int]
    # Each range's label, and its smallest and largest area.
    ranges: Sequence[tuple[str, tuple[float, float]]]
    sigmas: tuple[float, ...]

    def protocol(self, thresholds: Sequence[float]) -> Protocol:
        """The published one, if these are its rules."""
        known = PROTOCOLS[self.iou_type]
        assert known.judging.cap
        ranges = tuple(Range(*item) for item in self.ranges)
        rules: dict[str, Any] = {"sigmas": self.sigmas} if self.iou_type == "keypoints" else {}
        rules |= {"thresholds": tuple(thresholds), "recall_points": self.recall_points, "ranges": ranges}
        own = known.replace(**rules, cap=known.judging.cap.replace(limit=max(self.caps)))
        lower = sorted(set(self.caps))[:-1]
        if own == known and lower == [figure.cap for figure in known.scoring.recall_caps]:
            return known
        figures = [
            *known.scoring.figures[:3],
            *(Figure(f"AR{cap}", "recall", cap=cap) for cap in lower),
            Figure(f"AR{max(self.caps)}", "recall"),
        ]
        for index, part in list(enumerate(ranges))[1:]:
            figures += [Figure(f"AP {part.name}", range=index), Figure(f"AR {part.name}", "recall", index)]
        return own.replace(name=f"cocoeval-{self.iou_type}", title="COCOeval's parameters", figures=tuple(figures))


def _inputs(truth: Mapping[str, Any], results: Mapping[str, Any], asked: Asked) -> Inputs:
    wanted = wanted_for(PROTOCOLS[asked.iou_type].geometry, has_scores=True)
    found = read_batch("cocoDt", list(records_of(results, asked.image_ids)), wanted, _ORDER)
    targets = read_batch("cocoGt", list(records_of(truth, asked.image_ids)), wanted.replace(has_scores=False), _ORDER)
    names = {item["id"]: item.get("name", item["id"]) for item in truth.get("categories", ())}
    return Inputs(targets, found, classes={key: names.get(key, key) for key in asked.class_ids} or None)


def _points(db: Database, step: SampledPoints) -> dict[str, Any]:
    table = db.arrow(step)
    return {name: table[name].to_numpy() for name in table.column_names}


def _fill(arrays: dict[str, Any], done: Evaluation, asked: Asked, progress: Progress) -> None:
    db, protocol = done.workspace.db, done.plan.protocol
    ranking = Ranking(protocol, range(len(asked.ranges)), is_accounted=True, lists_hits=True)
    steps = [
        (SampledPoints(cap if cap < max(asked.caps) else None, not asked.uses_classes, ranking),) for cap in asked.caps
    ]
    places = {str(key): place for place, key in enumerate(asked.class_ids)}
    classes = db.rows(AllRows("input_classes", order=["class_key"]))
    # The pool's class_key is -1.
    class_places = np.array([*(places.get(row["label"], 0) for row in classes), 0])
    for cap, rows in enumerate(Threads(db, progress).run("Ranking", _points, steps, done.plan.workers)):
        for place, threshold in enumerate(asked.thresholds):
            if threshold in protocol.matching.thresholds:
                is_own = rows["threshold_index"] == protocol.matching.thresholds.index(threshold)
                own = {name: values[is_own] for name, values in rows.items()}
                curve = class_places[own["class_key"]], own["range_index"], cap
                arrays["recall"][place, *curve] = own["recall"]
                starts = own["point"] == 0
                for name, column in (("precision", "precision"), ("scores", "score")):
                    arrays[name][place, :, curve[0][starts], curve[1][starts], cap] = 0
                    arrays[name][place, own["point"], *curve] = own[column]


def coco_arrays(
    truth: Mapping[str, Any], results: Mapping[str, Any], asked: Asked
) -> tuple[dict[str, Any], Run | None]:
    """`precision`, `scores` and `recall`, with -1 for no ground truth; and the run, if one holds every lane."""
    thresholds = sorted(set(asked.thresholds))
    if not (thresholds and asked.caps and asked.ranges):
        raise OidsqlError("iouThrs, maxDets and areaRng each need a value.")
    shape = len(asked.class_ids) if asked.uses_classes else 1, len(asked.ranges), len(asked.caps)
    arrays = {
        name: np.full((len(asked.thresholds), len(asked.recall_points), *shape), -1.0)
        for name in ("precision", "scores")
    }
    arrays["recall"] = np.full((len(asked.thresholds), *shape), -1.0)
    at_once, runs = max(asked.protocol(thresholds).matching.most_thresholds, 1), []
    inputs, choices = _inputs(truth, results, asked), Choices(class_agnostic=not asked.uses_classes or None)
    with system_errors(), Progress(is_wanted=False) as progress:
        for first in range(0, len(thresholds) if asked.class_ids else 0, at_once):
            protocol = asked.protocol(thresholds[first : first + at_once])
            done = evaluate_inputs(
                inputs, protocol, choices, Resources(), progress, explains=False, doubts="warn", keeps_outcomes=True
            )
            _fill(arrays, done, asked, progress)
            runs.append(Run(done, Resources()))
    return arrays, runs[0] if len(runs) == 1 else None
