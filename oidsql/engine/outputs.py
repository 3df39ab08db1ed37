"""Where tasks leave their rows for the next stage: tables in memory, or Parquet files when the database is on disk.

A cluster can run a task again after its result was used. So every attempt writes under a name of its own, and says
what it wrote; nothing is ever found by listing a folder.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows, parquet
from oidsql.engine.step import Query
from oidsql.model.value import Value


class Split(Value, frozen=True):
    """Files that each hold the rows of one value of a column, and an empty one that has the columns."""

    files: dict[int, list[Path]]
    empty: Path

    def of(self, value: int | None) -> list[Path]:
        """The files of one value, or with None of all."""
        chosen = self.files if value is None else self.files.keys() & {value}
        return [path for key in sorted(chosen) for path in self.files[key]]


def _new_name(name: str) -> str:
    return f"{name}_{os.urandom(8).hex()}"


def put(db: Database, name: str, query: Query) -> str | Path:
    """Returns a table's name, or a file."""
    if db.on_disk:
        db.copy(query, path := db.folder / f"{_new_name(name)}.parquet")
        return path
    db.table(name := db.unique(name), query, shared=True)
    return name


def relation(outputs: Sequence[str | Path]) -> str:
    """The rows of them all."""
    if isinstance(outputs[0], Path):
        return parquet(map(Path, outputs))
    return "(" + " union all ".join(f"from {name}" for name in outputs) + ")"


def split(db: Database, name: str, query: Query, by: str) -> Split:
    """Write the rows so that those with one value of `by` can be read alone."""
    db.copy(query, folder := db.folder / _new_name(name), by)
    files = {int(part.name.partition("=")[2]): sorted(part.iterdir()) for part in folder.iterdir()}
    db.copy(AllRows(f"({query})", without=[by], limit=0), empty := folder / "none.parquet")
    return Split(files, empty)


def relation_of(splits: Sequence[Split], value: int | None) -> str:
    return relation([path for split in splits for path in split.of(value)] or [splits[0].empty])


def drop(db: Database, outputs: Sequence[str | Split]) -> None:
    for output in outputs:
        if isinstance(output, Split):
            for path in output.of(None):
                path.unlink()
        else:
            db.drop(output)
