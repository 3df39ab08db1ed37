"""Does the heavy steps of a question in passes that fit in memory, several at a time, and leaves their rows in files.

A ranking goes by class, in three stages: its question writes the entries, split into buckets of classes; each bucket is
ranked on its own; and the question reads the curves back. Error types, the confusion matrix and the columns of the
losses go by image.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from oidsql.engine import outputs
from oidsql.engine.database import Database
from oidsql.engine.partitions import MOST_WORKERS, PartSpans, shares
from oidsql.engine.relations import AllRows, between, parquet
from oidsql.engine.scratch import Scratch
from oidsql.engine.step import Step
from oidsql.engine.workers import Budget, side_by_side
from oidsql.model.value import Value
from oidsql.questions.runs.views import Apart, ByImage, Measured, Ranked, RowAccounts, Stage
from oidsql.scoring.plan import OBJECT_COST
from oidsql.scoring.ranking import Ranking
from oidsql.store.folder import Folder

# What a judged detection takes while it is ranked, and any detection while its errors are typed.
BYTES_PER_ENTRY, BYTES_PER_DETECTION = 100, 150
# A pass of this many rows stays near the processor's cache, and reuses the memory of the one before.
PASS_ROWS = 1_000_000
# Where memory allows. Each pass has its own plan, and each bucket its own open file.
MOST_PASSES = 24
# With fewer passes than this, writing the rows costs more than the passes save.
FEWEST_PASSES = 3


class OnePass(Step, frozen=True):
    template = "rank/one_pass"
    stage: Stage
    targets: str
    ranking: Ranking
    first_variant: int


class ImageParts(Step, frozen=True):
    template = "questions/image_parts"
    images: str
    parts: int
    object_cost: int = OBJECT_COST


class Size(Value, frozen=True):
    """Of the curves of some classes."""

    hits: int = 0
    entries: int = 0

    def __add__(self, other: Size) -> Size:
        return Size(self.hits + other.hits, self.entries + other.entries)

    def ranked(self, ranking: Ranking) -> int:
        """On a skeleton, a hit may have a second row for the thresholds at which it is false."""
        return self.hits * min(ranking.width, 2) if ranking.is_on_skeleton else self.entries

    def bytes(self, ranking: Ranking) -> float:
        return self.ranked(ranking) * BYTES_PER_ENTRY + self.hits * len(ranking.ranges) * ranking.bytes_per_hit


class Passes:
    """One for a session and its siblings."""

    def __init__(self, folder: Folder, db: Database, scratch: Scratch) -> None:
        self.folder, self.scratch, counts = folder, scratch, folder.manifest.counts
        self.whole = Size(counts.get("tp", 0), counts.get("tp", 0) + counts.get("fp", 0))
        self.workers = min(db.threads, MOST_WORKERS)
        # The other half is for what the passes read and write, and for other queries.
        self.memory = db.memory / 2
        self.budget = Budget(self.memory, self.workers)
        # While `sharing`: the accounts of the whole run, and their files once they are needed.
        self._whole: RowAccounts | None = None
        self._whole_files: list[Path] = []
        self._sharing = threading.Lock()

    @property
    def is_large(self) -> bool:
        """Whether a table with a row for each detection belongs in a file."""
        return self._passes(self.folder.dataset.detections.rows, BYTES_PER_DETECTION) > 1

    def _passes(self, rows: int, row_bytes: float) -> int:
        for_speed = min(rows // PASS_ROWS, MOST_PASSES)
        if rows * row_bytes <= self.memory and for_speed < FEWEST_PASSES:
            return 1
        return max(len(shares(rows, row_bytes, self.memory, workers=self.workers)), for_speed)

    def _count(self, step: Step) -> int:
        if isinstance(step, ByImage):
            rows = self.folder.dataset.detections.rows
            is_wanted = step.is_faster_in_passes or rows * BYTES_PER_DETECTION > self.memory
            return self._passes(rows, BYTES_PER_DETECTION) if is_wanted else 1
        if isinstance(step, Ranked) and step.ranked_by().protocol.scoring.ranks and self.whole.entries:
            entries = max(self.whole.ranked(step.ranked_by()), 1)
            return self._passes(entries, self.whole.bytes(step.ranked_by()) / entries)
        return 1

    def splits(self, step: Step) -> bool:
        return self._count(step) > 1 or any(map(self.splits, step.nested().values()))

    @contextmanager
    def sharing(self, whole: RowAccounts) -> Iterator[None]:
        """Questions in the block draw on these accounts where they can. Within another such block, it does nothing."""
        if self._whole or not (whole.protocol.scoring.ranks and whole.ranked_by().is_accounted):
            yield
            return
        self._whole = whole
        try:
            yield
        finally:
            remove(self._whole_files)
            self._whole, self._whole_files = None, []

    def _ranked_once(self, db: Database, whole: RowAccounts) -> str:
        with self._sharing:
            self._whole_files = self._whole_files or self._ranked(db, whole)
        return parquet(self._whole_files)

    def fitted(self, db: Database, step: Step, written: list[Path]) -> Step:
        """A step with the same rows, whose heavy parts are done. `written` gets the files that it alone reads."""
        if (whole := self._whole) and isinstance(step, Measured):
            step = step.drawing_on(whole, lambda: self._ranked_once(db, whole)) or step
            if step.stage.ranked:
                return step
        if isinstance(step, Apart) and self.is_large:
            written.append(self._write(db, step))
            return AllRows(parquet(written[-1]))
        if self._count(step) == 1:
            return step.replace(**{name: self.fitted(db, inner, written) for name, inner in step.nested().items()})
        for name, inner in step.nested().items():  # Each stage would compute it again.
            if not isinstance(rows := self.fitted(db, inner, written), AllRows):
                written.append(self._write(db, rows))
                rows = AllRows(parquet(written[-1]))
            step = step.replace(**{name: rows})
        written += (files := self._ranked(db, step) if isinstance(step, Ranked) else self._by_image(db, step))
        if isinstance(step, Ranked) and not step.adds_up_shares:
            return step.at(ranked=parquet(files))
        return AllRows(parquet(files))

    def in_files(self, db: Database, step: Step) -> Step:
        """The same, with each later step done on its own too, so that a query over many runs holds none of them."""
        if self._count(step) == 1:
            inner = {name: self.in_files(db, part) for name, part in step.nested().items() if self.splits(part)}
            step = step.replace(**inner)
        written: list[Path] = []
        if isinstance(fitted := self.fitted(db, step, written), AllRows):
            return fitted
        path = self._write(db, fitted)
        remove(written)
        return AllRows(parquet(path))

    def _write(self, db: Database, step: Step, needed: float = 0) -> Path:
        with self.budget.holding(needed):
            db.copy(step, path := self.scratch.file(".parquet"))
        return path

    def _buckets(self, db: Database, ranking: Ranking, count: int) -> tuple[list[int], list[Size]]:
        """The bucket of the pool and of each class, and the size of each bucket. Only a lone class can be too large."""
        counted = db.rows(AllRows(self.folder.scan("class_metrics")))
        sizes = {row["class_key"]: Size(row["tp"], row["tp"] + row["fp"]) for row in counted}
        most, buckets, filled = self.whole.bytes(ranking) / count, [0], [self.whole, Size()]
        for size in (sizes.get(key, Size()) for key in range(self.folder.dataset.classes.rows)):
            if filled[-1].entries and (filled[-1] + size).bytes(ranking) > most:
                filled.append(Size())
            filled[-1] += size
            buckets.append(len(filled) - 1)
        return buckets, filled

    def _ranked(self, db: Database, step: Ranked) -> list[Path]:
        if (count := self._count(step)) == 1:
            return [self._write(db, step.at(gives="ranked"))]
        ranking, tasks = step.ranked_by(), list[tuple[Step, float]]()
        buckets, sizes = self._buckets(db, ranking, count)
        splits = [
            outputs.split(db, name, step.at(gives=f"bucketed_{name}", buckets=buckets), "bucket")
            for name in ("entries", "targets")
        ]
        # Where no bucket has targets, one pass still gives the columns.
        for bucket in sorted(splits[1].files) or [1]:
            entries, targets = (outputs.relation_of([split], bucket) for split in splits)
            if step.adds_up_shares:
                tasks.append((step.at(entries=entries, targets=targets), sizes[bucket].bytes(ranking)))
                continue
            # The ranges of a bucket that is too large are ranked a few at a time.
            at_once = math.ceil(len(ranking.ranges) / math.ceil((sizes[bucket].bytes(ranking) + 1) / self.memory))
            for first in range(0, len(ranking.ranges), at_once):
                some = ranking.replace(ranges=ranking.ranges[first : first + at_once])
                tasks.append((OnePass(Stage(entries=entries), targets, some, first), sizes[bucket].bytes(some)))
        try:
            return side_by_side(db, self._write, tasks, self.workers, first=lambda task: -task[1])
        finally:
            outputs.drop(db, splits)

    def _by_image(self, db: Database, step: Step) -> list[Path]:
        db.table(
            name := db.unique("image_parts"), ImageParts(self.folder.scan("images"), self._count(step)), shared=True
        )
        tasks = [
            (step.replace(images=between(name, "part", part, part), detections=(first, last)), 0.0)
            for part, first, last, *_ in db.values(PartSpans(name))
        ]
        try:
            return side_by_side(db, self._write, tasks, self.workers)
        finally:
            db.drop(name)


def remove(files: Sequence[Path]) -> None:
    for path in files:
        path.unlink(missing_ok=True)
