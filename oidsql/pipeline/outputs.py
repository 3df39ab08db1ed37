"""Where tasks leave their rows for the next stage: tables in memory, or Parquet files when the database is on disk."""

from __future__ import annotations

from pathlib import Path

from oidsql.database import Database


def _scan(db: Database, paths: list[Path]) -> str:
    return f"({db.sql('store/scan', paths=paths, row_number='')})"


def put(db: Database, name: str, task: int, query: str, split_by: str = "") -> None:
    """A task that is run again overwrites what it wrote. With `split_by`, each value's rows can be read alone."""
    if not db.on_disk:
        db.execute(f"create or replace table {name}_{task} as\n{query}")
    elif split_by:
        split(db, name, task, query, split_by)
    else:
        db.execute(db.sql("store/copy", query=query, path=str(db.folder / f"{name}-{task}.parquet"), split_by=""))


def split(db: Database, name: str, task: int, query: str, by: str) -> None:
    folder = db.folder / f"{name}-{task}"
    db.execute(db.sql("store/copy", query=query, path=str(folder), split_by=by))
    if task == 0:  # A value without rows has no file, but its reader still needs the columns.
        no_rows = f"select * exclude ({by}) from ({query}) limit 0"
        db.execute(db.sql("store/copy", query=no_rows, path=str(folder / "none.parquet"), split_by=""))


def read_split(db: Database, name: str, by: str, value: int | None) -> str:
    paths = sorted(db.folder.glob(f"{name}-*/{by}={'*' if value is None else value}/*.parquet"))
    return _scan(db, paths or [db.folder / f"{name}-0" / "none.parquet"])


def get(db: Database, name: str, tasks: list[int], split_by: str = "", value: int | None = None) -> str:
    """The rows of all tasks, as a relation: all of them, or those with one value of `split_by`."""
    if db.on_disk:
        if split_by:
            return read_split(db, name, split_by, value)
        return _scan(db, [db.folder / f"{name}-{task}.parquet" for task in tasks])
    where = "" if value is None else f" where {split_by} = {value}"
    return "(" + " union all ".join(f"from {name}_{task}{where}" for task in tasks) + ")"


def drop(db: Database, name: str, tasks: list[int]) -> None:
    if not db.on_disk:
        db.execute("; ".join(f"drop table {name}_{task}" for task in tasks))
    for path in db.folder.glob(f"{name}-*/**/*.parquet"):
        path.unlink()
