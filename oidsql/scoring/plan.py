"""Splits the work: matching by image and ranking by class, so that memory stays bounded and every core is busy."""

from __future__ import annotations

from oidsql.engine import outputs
from oidsql.engine.database import Database
from oidsql.engine.partitions import MOST_WORKERS, PartSpans, shares
from oidsql.engine.relations import between
from oidsql.engine.step import Step
from oidsql.loading.fit import judges_strays
from oidsql.loading.lineage import Lineage
from oidsql.loading.loaded import Filled
from oidsql.model.dataset import Dataset
from oidsql.model.protocol import Protocol
from oidsql.model.results import Row
from oidsql.model.value import Value

# Smaller tasks spend more on planning and on scans of the ground truth. Masks, keypoints and the ranking of several
# lanes gain nothing from the last doubling, and take much memory for it.
TASK_ROWS = 3_000_000
# What a row needs while it is ranked.
BYTES_PER_ROW = 250
OBJECT_COST = 3
# Scanning a table once for each task is cheap up to this many scans; past it, the table is split into files.
MOST_SCANS = 6


class ScopeImages(Step, frozen=True):
    template = "scope/images"
    tasks: int
    object_cost: int
    sample: float | None
    judges_strays: bool


class ScopeClasses(Step, frozen=True):
    template = "scope/classes"
    tasks: int
    needs_hierarchy: bool


class ScopeFacts(Step, frozen=True):
    template = "scope/facts"


class WithTask(Step, frozen=True):
    template = "scope/with_part"
    kind: str
    data: Dataset


class MatchingTask(Value, frozen=True):
    """The images of one task, and the relations that hold their rows (and perhaps others)."""

    images: str
    objects: str
    labels: str
    detections: str
    # In any one of its images.
    most_detections: int
    most_pairs: int


class RankingTask(Value, frozen=True):
    bucket: int
    first_class: int
    last_class: int


class Plan(Value, frozen=True):
    protocol: Protocol
    data: Dataset
    matching_tasks: list[MatchingTask]
    ranking_tasks: list[RankingTask]
    workers: int
    on_disk: bool
    # Whether any detection is excluded for its image, and for its class.
    excludes_images: bool
    excludes_classes: bool
    # A power of ten above the number of classes that one object is copied to.
    most_copies: int
    # Whether what matching leaves in memory outlasts the ranking, as the view `all_outcomes`.
    keeps_outcomes: bool = False


def make_plan(db: Database, data: Dataset, protocol: Protocol, sample: float | None) -> Plan:
    """Store the `scope_*` tables, which assign every image and class to its task, and the `lineage` of the classes."""
    judging, row_bytes = protocol.judging, protocol.geometry.bytes_per_row
    workers = 1 if db.trace else min(db.threads, MOST_WORKERS)
    rows = data.detections.rows + data.objects.rows * OBJECT_COST + data.labels.rows
    most = TASK_ROWS if row_bytes <= BYTES_PER_ROW else TASK_ROWS / 2 * BYTES_PER_ROW / row_bytes
    tasks = shares(rows, row_bytes, db.memory / 2, workers=workers, most_rows=most)
    db.store("scope_images", ScopeImages(len(tasks), OBJECT_COST, sample, judges_strays(data, judging)))
    most = TASK_ROWS if db.on_disk or protocol.matching.lanes() == 1 else TASK_ROWS / 2
    tasks = shares(data.detections.rows, BYTES_PER_ROW, db.memory, workers=workers, most_rows=most)
    db.store("scope_classes", ScopeClasses(len(tasks), judging.expands and bool(data.has_hierarchy)))
    db.store("lineage", Lineage("scope_classes", judging.expands))
    facts = db.row(ScopeFacts())
    return Plan(
        protocol,
        data,
        _matching_tasks(db, data),
        [RankingTask(*bucket) for bucket in facts["buckets"] or [(0, 0, 0)]],
        workers,
        db.on_disk,
        facts["excludes_images"],
        facts["excludes_classes"],
        10 ** len(str(facts["last_place"])) if facts["last_place"] else 1,
    )


def _matching_tasks(db: Database, data: Dataset) -> list[MatchingTask]:
    no_images = dict.fromkeys(("part", "first_detection", "last_detection", "most_detections", "most_pairs"), 0)
    spans = db.rows(PartSpans("scope_images")) or [no_images]
    scanned = sum(span["last_detection"] - span["first_detection"] for span in spans)
    scans = {"objects": len(spans), "labels": len(spans), "detections": scanned / max(data.detections.rows, 1)}
    split = {
        kind: outputs.split(db, kind, WithTask(kind, data), "part")
        for kind, count in scans.items()
        if count > MOST_SCANS * (1 if db.on_disk else 5) and data.table(kind).rows
    }

    def relation(kind: str, span: Row) -> str:
        if kind in split:
            return f"({Filled(outputs.relation_of([split[kind]], span['part']), kind, data)})"
        if kind == "detections" and len(spans) > 1:
            return between("input_detections", "scan_key", span["first_detection"] - 1, span["last_detection"])
        return f"input_{kind}"

    return [
        MatchingTask(
            between("scope_images", "part", span["part"], span["part"]),
            relation("objects", span),
            relation("labels", span),
            relation("detections", span),
            most_detections=span["most_detections"],
            most_pairs=span["most_pairs"],
        )
        for span in spans
    ]
