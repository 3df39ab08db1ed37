"""Where tasks leave their rows for the next stage: tables in memory, or Parquet files when the database is on disk."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from oidsql.database import Database

if TYPE_CHECKING:
    from oidsql.pipeline.plan import Bucket


def _scan(db: Database, paths: list[Path]) -> str:
    return f"({db.sql('store/scan', paths=paths, row_number='')})"


def put(db: Database, name: str, task: int, query: str) -> None:
    """A task that is run again overwrites what it wrote."""
    if db.on_disk:
        db.execute(db.sql("store/copy", query=query, path=str(db.folder / f"{name}-{task}.parquet"), split_by=""))
    else:
        db.execute(f"create or replace table {name}_{task} as\n{query}")


def get(db: Database, name: str, tasks: list[int]) -> str:
    """The rows of all tasks, as a relation."""
    if db.on_disk:
        return _scan(db, [db.folder / f"{name}-{task}.parquet" for task in tasks])
    return "(" + " union all ".join(f"from {name}_{task}" for task in tasks) + ")"


def split(db: Database, name: str, task: int, query: str, by: str) -> None:
    """Write the rows so that those with one value of `by` can be read alone."""
    folder = db.folder / f"{name}-{task}"
    db.execute(db.sql("store/copy", query=query, path=str(folder), split_by=by))
    if task == 0:  # A value without rows has no file, but its reader still needs the columns.
        no_rows = f"select * exclude ({by}) from ({query}) limit 0"
        db.execute(db.sql("store/copy", query=no_rows, path=str(folder / "none.parquet"), split_by=""))


def read_split(db: Database, name: str, by: str, value: int | None) -> str:
    paths = sorted(db.folder.glob(f"{name}-*/{by}={'*' if value is None else value}/*.parquet"))
    return _scan(db, paths or [db.folder / f"{name}-0" / "none.parquet"])


def put_outcomes(db: Database, task: int, query: str) -> None:
    """Make them this task's `outcomes`, and leave them for ranking."""
    if db.on_disk:
        db.execute(f"create or replace temp table outcomes as\n{query}")
        split(db, "entries", task, db.sql("rank/entries"), "bucket")
    else:
        put(db, "outcomes", task, query)
        db.view("outcomes", f"from outcomes_{task}")


def get_outcomes(db: Database, tasks: list[int], bucket: Bucket | None) -> str:
    if db.on_disk:
        return read_split(db, "entries", "bucket", bucket.index if bucket else None)
    where = f" where class_key between {bucket.first_class} and {bucket.last_class}" if bucket else ""
    return f"(from {get(db, 'outcomes', tasks)}{where})"


def drop_outcomes(db: Database, tasks: list[int]) -> None:
    if not db.on_disk:
        db.execute("; ".join(f"drop table outcomes_{task}" for task in tasks))
    for path in db.folder.glob("entries-*/**/*.parquet"):
        path.unlink()
