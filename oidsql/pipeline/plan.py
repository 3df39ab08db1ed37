"""Splits the work: matching by image and ranking by class, so that memory stays bounded and every core is busy."""

from __future__ import annotations

import math
from dataclasses import dataclass

from oidsql.database import Database
from oidsql.dataset import Dataset
from oidsql.pipeline import outputs
from oidsql.rules import Rules

# Tasks of this size keep their hash tables near the processor; below the smaller size, planning costs more than it
# saves.
TASK_ROWS, SMALLEST_TASK = 1_500_000, 120_000
# What a row needs while it is matched or ranked.
BYTES_PER_ROW, BYTES_PER_MASK = 250, 4000
OBJECT_COST = 3
MOST_WORKERS = 8
# Scanning a table once for each task is cheap up to this many scans; past it, the table is split into files.
MOST_SCANS = 6
LARGEST_IN_MEMORY = 2_500_000_000


@dataclass(frozen=True)
class Part:
    """The images of one matching task, and the relations that hold their rows (and perhaps others)."""

    index: int
    images: str
    objects: str
    labels: str
    detections: str
    most_detections: int
    most_pairs: int


@dataclass(frozen=True)
class Bucket:
    """The classes of one ranking task."""

    index: int
    first_class: int
    last_class: int


@dataclass(frozen=True)
class Plan:
    parts: list[Part]
    buckets: list[Bucket]
    workers: int


def needs_disk(db: Database, input_bytes: int) -> bool:
    return input_bytes > min(db.memory / 3, LARGEST_IN_MEMORY)


def _task_count(rows: int, most: int, workers: int) -> int:
    wanted = max(math.ceil(rows / most), min(workers, rows // SMALLEST_TASK), 1)
    return math.ceil(wanted / workers) * workers if wanted > workers else wanted


def make_plan(db: Database, data: Dataset, rules: Rules, sample: float | None) -> Plan:
    """Store the `scope_*` tables, which assign every image and class to its task."""
    workers = 1 if db.trace else max(1, min(db.threads, MOST_WORKERS, db.memory // 150_000_000))
    row_bytes = BYTES_PER_MASK if rules.similarity in ("mask", "keypoints") else BYTES_PER_ROW
    most = min(TASK_ROWS * BYTES_PER_ROW, db.memory // 2 // workers) // row_bytes
    rows = data.detections.rows + data.objects.rows * OBJECT_COST + data.labels.rows
    tasks = _task_count(rows, most, workers)
    db.store("scope_images", db.sql("scope/images", tasks=tasks, object_cost=OBJECT_COST, sample=sample))
    most = min(TASK_ROWS * (2 if db.on_disk else 1), db.memory // workers // BYTES_PER_ROW)
    db.store("scope_classes", db.sql("scope/classes", tasks=_task_count(data.detections.rows, most, workers)))
    db.store("lineage", db.sql("expand/lineage"))

    facts = db.row("scope/facts")
    db.context |= {
        "excludes_images": facts["excludes_images"],
        "excludes_classes": facts["excludes_classes"],
        "places": 10 ** len(str(facts["last_place"])) if facts["last_place"] else 1,
    }
    spans = db.rows("scope/parts") or [
        dict.fromkeys(("part", "first_detection", "last_detection", "most_detections", "most_pairs"), 0)
    ]
    scanned = sum(span["last_detection"] - span["first_detection"] for span in spans)
    scans = {"objects": len(spans), "labels": len(spans), "detections": scanned / max(data.detections.rows, 1)}
    split = {
        kind: outputs.split(db, kind, db.sql("scope/with_part", kind=kind), "part")
        for kind, count in scans.items()
        if count > MOST_SCANS * (1 if db.on_disk else 5) and data.table(kind).rows
    }

    def relation(kind: str, span: dict[str, int]) -> str:
        if kind in split:
            return f"({db.sql('load/filled', kind=kind, rows=outputs.read_split(db, [split[kind]], span['part']))})"
        if kind == "detections" and len(spans) > 1:
            return (
                f"(from input_detections where detection_id between {span['first_detection']} "
                f"and {span['last_detection']})"
            )
        return f"input_{kind}"

    parts = [
        Part(
            index=index,
            images=f"(from scope_images where part = {span['part']})",
            objects=relation("objects", span),
            labels=relation("labels", span),
            detections=relation("detections", span),
            most_detections=span["most_detections"],
            most_pairs=span["most_pairs"],
        )
        for index, span in enumerate(spans)
    ]
    return Plan(parts, [Bucket(*bucket) for bucket in facts["buckets"] or [(0, 0, 0)]], workers)
