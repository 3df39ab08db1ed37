"""Writes the tables and the manifest. The bytes depend on the rows alone, never on threads or memory."""

from __future__ import annotations

import hashlib
import json
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec

from oidsql.engine.database import Database
from oidsql.engine.partitions import shares
from oidsql.engine.progress import Progress
from oidsql.engine.step import Step
from oidsql.model.dataset import Dataset
from oidsql.model.manifest import Manifest, StoredFile
from oidsql.model.protocol import Matching
from oidsql.model.schema import INPUT_TABLES, KEY_COLUMNS, SHAPE_COLUMNS
from oidsql.store import detections
from oidsql.store.commit import sync
from oidsql.store.folder import MANIFEST, RESULT_TABLES

ROW_GROUP = 122_880
BYTES_PER_ROW, BYTES_PER_SHAPE = 1000, 10_000
MOST_GROUPS_AT_ONCE, MOST_WAITING_BYTES = 5, 100_000_000


class InputRows(Step, frozen=True):
    template = "store/input_rows"
    kind: str
    data: Dataset
    is_run: bool
    # The views of the user's columns, each with the columns to take from it.
    joins: Mapping[str, Sequence[str]]
    first: int
    last: int


class ResultRows(Step, frozen=True):
    template = "store/result_rows"
    relation: str
    order: tuple[str, ...]
    first: int
    last: int


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class _TableFile:
    """Takes rows in stretches of any length, and writes them in row groups of one length."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.writer: Any = None
        self.pending: Any = None
        self.rows = 0

    def add(self, rows: Any) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        if self.writer is None:
            names = rows.schema.names
            # Numbers hardly compress, and are written and read faster as they are.
            texts = [field.name for field in rows.schema if not pa.types.is_primitive(field.type)]
            self.writer = pq.ParquetWriter(
                self.path,
                rows.schema,
                compression=dict.fromkeys(names, "none") | dict.fromkeys(texts, "snappy"),
                use_dictionary=[*texts, *(name for name in names if name.endswith("_lanes"))],
                write_statistics=[name for name in names if name.endswith(("_id", "_key", "_row", "_rank", "_lanes"))],
                write_batch_size=ROW_GROUP // 4,
                store_schema=False,
            )
        self.rows += len(rows)
        self.pending = rows if self.pending is None else pa.concat_tables([self.pending, rows])
        while len(self.pending) >= ROW_GROUP:
            self._write_group()

    def _write_group(self) -> None:
        self.writer.write_table(self.pending.slice(0, ROW_GROUP).combine_chunks())
        self.pending = self.pending.slice(ROW_GROUP)

    def finish(self, added: Sequence[Future[None]]) -> StoredFile:
        for stretch in added:
            stretch.result()
        if len(self.pending):
            self._write_group()
        self.writer.close()
        sync(self.path)
        return StoredFile(self.rows, self.path.stat().st_size, sha256(self.path))


def _spans(db: Database, relation: str, key: str, row_bytes: int) -> list[tuple[int, int]]:
    first, last, rows = db.extent(relation, key)
    every = shares(rows, row_bytes, max(db.memory, ROW_GROUP * row_bytes), most_rows=ROW_GROUP * MOST_GROUPS_AT_ONCE)
    return [share.span(first, last) for share in every]


def _rows_of(db: Database, stretch: Step, matching: Matching | None) -> Any:
    rows = db.arrow(stretch)
    if isinstance(stretch, InputRows) and stretch.kind == "detections":
        own = [name for names in stretch.joins.values() for name in names]
        return detections.in_order(db, rows, range(stretch.first, stretch.first + len(rows)), matching, own)
    return rows


def write_tables(
    db: Database,
    folder: Path,
    data: Dataset,
    matching: Matching | None,
    joins: Mapping[str, Mapping[str, Sequence[str]]],
    progress: Progress,
) -> dict[str, StoredFile]:
    """Write each `input_*` table with the user's columns in `joins`, and for a run what scoring left."""
    queries: dict[str, Sequence[Step]] = {}
    for kind in reversed(INPUT_TABLES):  # The largest first, so that hashing it overlaps with the rest.
        row_bytes = BYTES_PER_ROW if set(SHAPE_COLUMNS).isdisjoint(data.stored_columns(kind)) else BYTES_PER_SHAPE
        spans = _spans(db, f"input_{kind}", KEY_COLUMNS[kind], row_bytes)
        queries[kind] = [InputRows(kind, data, bool(matching), joins.get(kind, {}), *span) for span in spans]
    for name, order in RESULT_TABLES.items() if matching else ():
        relation = "class_curves" if name == "curves" else f"result_{name}"
        queries[name] = [ResultRows(relation, order, *span) for span in _spans(db, relation, order[0], BYTES_PER_ROW)]

    done, total = [0], sum(map(len, queries.values()))
    progress.stage("Writing the run", lambda: done[0] / total)
    files: dict[str, Future[StoredFile]] = {}
    most_waiting = min(MOST_WAITING_BYTES, db.memory // 20)
    # One thread encodes while DuckDB makes the next stretches, and another syncs and hashes the files that are whole.
    with ThreadPoolExecutor(1) as encoder, ThreadPoolExecutor(1) as finisher:
        waiting: deque[tuple[Future[None], int]] = deque()
        for name, stretches in queries.items():
            file, added = _TableFile(folder / f"{name}.parquet"), []
            for stretch in stretches:
                rows = _rows_of(db, stretch, matching)
                while waiting and sum(size for _, size in waiting) + rows.nbytes > most_waiting:
                    waiting.popleft()[0].result()
                added.append(encoder.submit(file.add, rows))
                waiting.append((added[-1], rows.nbytes))
                done[0] += 1
            files[file.path.name] = finisher.submit(file.finish, added)
        return {name: future.result() for name, future in files.items()}


def write_manifest(folder: Path, manifest: Manifest) -> bytes:
    content = json.dumps(msgspec.to_builtins(manifest), indent=1).encode() + b"\n"
    (folder / MANIFEST).write_bytes(content)
    sync(folder / MANIFEST)
    return content
