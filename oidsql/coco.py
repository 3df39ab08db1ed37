"""pycocotools' `COCOeval`, with its parameters, arrays and summary, computed by oidsql."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from oidsql.api.coco_arrays import PROTOCOLS, Asked, coco_arrays
from oidsql.api.run import Run
from oidsql.model.errors import OidsqlError

_OF_EACH_IMAGE = ("evalImgs", "ious", "computeIoU", "computeOks", "evaluateImg", "_prepare", "_gts", "_dts")
_TITLES = {"precision": "Average Precision  (AP)", "recall": "Average Recall     (AR)"}


class NotKept(OidsqlError, AttributeError):
    """An attribute of pycocotools that has no equal here."""


class Params:
    """The same attributes and defaults as pycocotools' own."""

    def __init__(self, iouType: str = "segm") -> None:
        if iouType not in PROTOCOLS:
            raise OidsqlError(f"iouType is {iouType!r}. Choose from: {', '.join(PROTOCOLS)}.")
        protocol = PROTOCOLS[iouType]
        assert protocol.judging.cap
        self.iouType, self.useCats, self.useSegm = iouType, 1, None
        self.imgIds: list[Any] = []
        self.catIds: list[Any] = []
        self.iouThrs = np.array(protocol.matching.thresholds)
        self.recThrs = np.array(protocol.scoring.recall_points)
        self.maxDets: list[Any] = [*(figure.cap for figure in protocol.scoring.recall_caps), protocol.judging.cap.limit]
        self.areaRng = [list(part.sizes or ()) for part in protocol.matching.ranges]
        self.areaRngLbl = [part.name for part in protocol.matching.ranges]
        if hasattr(protocol.geometry, "sigmas"):
            self.kpt_oks_sigmas = np.array(protocol.geometry.sigmas)


def _asked(params: Any) -> Asked:
    labels = [*params.areaRngLbl, *(f"range {place}" for place in range(len(params.areaRngLbl), len(params.areaRng)))]
    return Asked(
        Params(params.iouType).iouType,
        np.asarray(params.imgIds).tolist(),
        np.asarray(params.catIds).tolist(),
        bool(params.useCats),
        np.asarray(params.iouThrs, float).tolist(),
        tuple(np.asarray(params.recThrs, float).tolist()),
        [int(cap) for cap in params.maxDets],
        [(label, (float(low), float(high))) for label, (low, high) in zip(labels, params.areaRng, strict=False)],
        tuple(np.asarray(getattr(params, "kpt_oks_sigmas", ()), float).tolist()),
    )


def _lines(params: Any) -> list[tuple[str, float | None, str, int]]:
    """The array, threshold, range and cap of each line of the summary."""
    overlaps, caps = (None, 0.5, 0.75), params.maxDets
    if params.iouType == "keypoints":
        cuts = [*((threshold, "all") for threshold in overlaps), (None, "medium"), (None, "large")]
        return [(name, threshold, size, 20) for name in _TITLES for threshold, size in cuts]
    if len(caps) < 3:
        raise OidsqlError("As in pycocotools, the summary needs three maxDets. The arrays in `eval` are complete.")
    sizes = ("small", "medium", "large")
    return [
        # As in pycocotools, the first line is at 100 whatever the caps are.
        *(("precision", threshold, "all", caps[2] if threshold else 100) for threshold in overlaps),
        *(("precision", None, size, caps[2]) for size in sizes),
        *(("recall", None, "all", cap) for cap in caps[:3]),
        *(("recall", None, size, caps[2]) for size in sizes),
    ]


class COCOeval:
    """Set `params`, then call `evaluate`, `accumulate` and `summarize`. `run` then has slices, losses and reports."""

    def __init__(self, cocoGt: Any = None, cocoDt: Any = None, iouType: str = "segm") -> None:
        self.cocoGt, self.cocoDt, self.params = cocoGt, cocoDt, Params(iouType)
        self.eval: dict[str, Any] = {}
        self.stats: Any = []
        self._arrays: dict[str, Any] = {}
        self._evaluated: Asked | None = None
        self._run: Run | None = None
        if cocoGt is not None:
            self.params.imgIds, self.params.catIds = sorted(cocoGt.getImgIds()), sorted(cocoGt.getCatIds())

    def evaluate(self) -> None:
        params = self.params
        if not all(hasattr(side, "dataset") for side in (self.cocoGt, self.cocoDt)):
            raise OidsqlError("COCOeval needs two COCO objects: the ground truth, and the results of its loadRes.")
        if params.useSegm is not None:
            params.iouType = "segm" if params.useSegm == 1 else "bbox"
        params.imgIds, params.maxDets = np.unique(params.imgIds).tolist(), sorted(params.maxDets)
        if params.useCats:
            params.catIds = np.unique(params.catIds).tolist()
        self._evaluated, self.eval = _asked(params), {}
        self._arrays, self._run = coco_arrays(self.cocoGt.dataset, self.cocoDt.dataset, self._evaluated)

    def accumulate(self, p: Any = None) -> None:
        params = p or self.params
        if self._evaluated is None:
            raise OidsqlError("Call evaluate() first.")
        asked = _asked(params)
        if (asked if asked.uses_classes else asked.replace(class_ids=self._evaluated.class_ids)) != self._evaluated:
            raise OidsqlError("The parameters have changed since evaluate(). Call it again, or ask run.slice().")
        if not params.useCats:
            params.catIds = [-1]
        self.eval = {"params": params, "counts": list(self._arrays["precision"].shape), **copy.deepcopy(self._arrays)}

    def summarize(self) -> None:
        """Print pycocotools' lines, and keep their figures as `stats`."""
        if not self.eval:
            raise OidsqlError("Call accumulate() first.")
        params, stats = self.params, []
        thresholds = np.asarray(params.iouThrs)
        for name, threshold, size, cap in _lines(params):
            values = self.eval[name] if threshold is None else self.eval[name][thresholds == threshold]
            values = values[..., np.asarray(params.maxDets) == cap]
            values = values[..., [place for place, label in enumerate(params.areaRngLbl) if label == size], :]
            stats.append(values[values > -1].mean() if (values > -1).any() else -1.0)
            overlap = f"{thresholds[0]:.2f}:{thresholds[-1]:.2f}" if threshold is None else f"{threshold:.2f}"
            print(f" {_TITLES[name]} @[ IoU={overlap:<9} | area={size:>6} | maxDets={cap:>3} ] = {stats[-1]:.3f}")
        self.stats = np.array(stats)

    @property
    def run(self) -> Run:
        if self._run is None:
            raise OidsqlError(
                "There is no run. Call evaluate() in this process, with some classes, at most 15 iouThrs, and at most "
                "62 pairs of a threshold and a range."
            )
        return self._run

    def __getattr__(self, name: str) -> Any:
        if name in _OF_EACH_IMAGE:
            raise NotKept(
                f"oidsql keeps no {name}. Each match and verdict is in the views of `run`, as in "
                'run.sql("from matches"). To evaluate batch by batch, or across processes, use oidsql.Metric.'
            )
        raise AttributeError(f"'COCOeval' object has no attribute {name!r}")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_run": None}
