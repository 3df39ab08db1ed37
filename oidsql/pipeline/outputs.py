"""Where tasks leave their rows for the next stage: tables in memory, or Parquet files when the database is on disk.

A cluster can run a task again after its result was used. So every attempt writes under a name of its own, and says
what it wrote; nothing is ever found by listing a folder.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from oidsql.database import Database

# A table's name, or a file.
Output = str | Path


@dataclass(frozen=True)
class Split:
    """Files that each hold the rows of one value of a column, and an empty one that has the columns."""

    files: dict[int, list[Path]]
    empty: Path

    def of(self, value: int | None) -> list[Path]:
        """The files of one value, or with None of all."""
        chosen = self.files if value is None else self.files.keys() & {value}
        return [path for key in sorted(chosen) for path in self.files[key]]


def _new_name(name: str) -> str:
    return f"{name}_{os.urandom(8).hex()}"


def _copy(db: Database, query: str, path: Path, split_by: str = "") -> Path:
    db.execute(db.sql("store/copy", query=query, path=str(path), split_by=split_by))
    return path


def put(db: Database, name: str, task: int, query: str) -> Output:
    if db.on_disk:
        return _copy(db, query, db.folder / f"{_new_name(name)}.parquet")
    db.execute(f"create or replace table {name}_{task} as\n{query}")
    return f"{name}_{task}"


def get(db: Database, outputs: Sequence[Output]) -> str:
    """The rows of them all, as a relation."""
    if isinstance(outputs[0], Path):
        return f"({db.sql('store/scan', paths=list(outputs), row_number='')})"
    return "(" + " union all ".join(f"from {name}" for name in outputs) + ")"


def split(db: Database, name: str, query: str, by: str) -> Split:
    """Write the rows so that those with one value of `by` can be read alone."""
    folder = _copy(db, query, db.folder / _new_name(name), by)
    files = {int(part.name.partition("=")[2]): sorted(part.iterdir()) for part in folder.iterdir()}
    return Split(files, _copy(db, f"select * exclude ({by}) from ({query}) limit 0", folder / "none.parquet"))


def read_split(db: Database, splits: list[Split], value: int | None) -> str:
    return get(db, [path for split in splits for path in split.of(value)] or [splits[0].empty])


def put_outcomes(db: Database, task: int, query: str) -> Output | Split:
    """Make them this task's `outcomes`, and leave them for ranking."""
    if db.on_disk:
        db.execute(f"create or replace temp table outcomes as\n{query}")
        return split(db, "entries", db.sql("rank/entries"), "bucket")
    db.view("outcomes", f"from {(table := put(db, 'outcomes', task, query))}")
    return table


def drop(db: Database, outputs: list[Output | Split]) -> None:
    for output in outputs:
        if isinstance(output, Split):
            for path in output.of(None):
                path.unlink()
        else:
            db.execute(f"drop table {output}")
