"""Writes the tables and the manifest. The bytes depend on the rows alone, never on threads or memory."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from oidsql.database import Database
from oidsql.dataset import INPUT_TABLES, KEY_COLUMNS, SHAPE_COLUMNS, Dataset
from oidsql.folder.commit import sync
from oidsql.folder.manifest import FORMAT_VERSION, MANIFEST, RESULT_TABLES
from oidsql.progress import Progress
from oidsql.version import __version__

ROW_GROUP = 122_880
BYTES_PER_ROW, BYTES_PER_SHAPE = 1000, 10_000
MOST_GROUPS_AT_ONCE = 5


def describe_file(path: Path) -> dict[str, Any]:
    with path.open("rb") as stream:
        return {"size": path.stat().st_size, "sha256": hashlib.file_digest(stream, "sha256").hexdigest()}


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

    def finish(self) -> dict[str, Any]:
        if len(self.pending):
            self._write_group()
        self.writer.close()
        sync(self.path)
        return {"rows": self.rows, **describe_file(self.path)}


def _stretches(
    db: Database, relation: str, key: str, query: Callable[..., str], row_bytes: int = BYTES_PER_ROW
) -> Iterator[str]:
    """Queries for successive ranges of the key, each with about as many rows as memory allows."""
    first, last, rows = db.execute(
        f"select coalesce(min({key}), 0), coalesce(max({key}), 0), count(*) from {relation}"
    )[0]
    most = ROW_GROUP * max(1, min(MOST_GROUPS_AT_ONCE, db.memory // row_bytes // ROW_GROUP))
    span = max(1, (last - first + 1) * most // max(rows, 1))
    for start in range(first, last + 1, span):
        yield query(first=start, last=min(start + span - 1, last))


def write_tables(
    db: Database, folder: Path, joins: dict[str, dict[str, list[str]]], progress: Progress, *, is_run: bool
) -> dict[str, Any]:
    """`joins` gives, for each input table, the views of the user's columns. Returns the manifest's `files`."""
    queries = {}
    for kind in reversed(INPUT_TABLES):  # The largest first, so that hashing it overlaps with the rest.
        has_shapes = not set(SHAPE_COLUMNS).isdisjoint(db.context["data"].stored_columns(kind))
        query = partial(db.sql, "store/input_rows", kind=kind, joins=joins.get(kind, {}), is_run=is_run)
        queries[kind] = list(
            _stretches(db, f"input_{kind}", KEY_COLUMNS[kind], query, BYTES_PER_SHAPE if has_shapes else BYTES_PER_ROW)
        )
    for name, (relation, order) in RESULT_TABLES.items() if is_run else ():
        queries[name] = list(
            _stretches(db, relation, order[0], partial(db.sql, "store/result_rows", relation=relation, order=order))
        )

    done, total = [0], sum(map(len, queries.values()))
    progress.stage("Writing the run", lambda: done[0] / total)
    files: dict[str, Future[dict[str, Any]]] = {}
    # One thread encodes a stretch while DuckDB makes the next.
    with ThreadPoolExecutor(1) as encoder, ThreadPoolExecutor(1) as finisher:
        for name, stretches in queries.items():
            file, written = _TableFile(folder / f"{name}.parquet"), None
            for stretch in stretches:
                rows = db.arrow(stretch)
                if written:
                    written.result()
                written = encoder.submit(file.add, rows)
                done[0] += 1
            if written:
                written.result()
            files[file.path.name] = finisher.submit(file.finish)
        return {name: future.result() for name, future in files.items()}


def write_manifest(
    folder: Path, data: Dataset, files: dict[str, Any], inputs: list[dict[str, Any]], results: dict[str, Any]
) -> None:
    empty: dict[str, Any] = {"protocol": None, "options": {}, "summary": {}, "counts": {}, "warnings": []}
    manifest = {
        "format": "oidsql",
        "format_version": FORMAT_VERSION,
        "kind": "run" if results.get("protocol") else "dataset",
        "oidsql_version": __version__,
        **(empty | results),
        "inputs": inputs,
        "dataset": asdict(data),
        "files": files,
    }
    (folder / MANIFEST).write_bytes(json.dumps(manifest, indent=1).encode() + b"\n")
    sync(folder / MANIFEST)
