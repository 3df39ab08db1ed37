"""The data frames and files that a user hands to one query."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from oidsql.engine.database import Database
from oidsql.engine.step import Step
from oidsql.formats.reading.table import arrow_rows, collected
from oidsql.model.errors import OidsqlError, QueryError
from oidsql.questions.runs.catalog import view_named

_READERS = {".csv": "csv", ".tsv": "csv", ".parquet": "parquet", ".json": "json", ".jsonl": "json"}


class OwnFile(Step, frozen=True):
    template = "engine/own_file"
    file: Path
    kind: str
    text_columns: Sequence[str] = ()


def _file(db: Database, path: Path) -> OwnFile:
    if not path.is_file():
        raise OidsqlError(f"There is no file {path}. Check its name.")
    if not (kind := _READERS.get(path.suffix.lower())):
        raise OidsqlError(f"{path} must end in one of {', '.join(_READERS)}. Read any other file in the query itself.")
    try:
        columns = db.columns(rows := OwnFile(path, kind))
    except QueryError as error:
        raise OidsqlError(f"{path} cannot be read: {str(error).splitlines()[0]}\nExport it again.") from None
    # Ids such as 12e3 would be taken for numbers.
    ids = [name for name in columns if kind == "csv" and name.lower() in ("image_id", "imageid", "label")]
    return rows.replace(text_columns=ids)


def _table(db: Database, name: str, given: Any) -> Any:
    if isinstance(given, str | os.PathLike):
        return _file(db, Path(given))
    if not hasattr(given := collected(given), "__arrow_c_stream__"):
        raise OidsqlError(f"The table {name} is a {type(given).__name__}. Give a pandas, polars or Arrow table.")
    if not (rows := arrow_rows(f"The table {name}", given)).num_columns:
        raise OidsqlError(f"The table {name} has no columns. Give it some, or leave it out.")
    return rows


def own_tables(db: Database, given: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise OidsqlError('Give the tables by name, as in tables={"mine": frame}.')
    seen = {"exported"}  # `Database.export` takes this one.
    for name in given:
        if not isinstance(name, str) or not name.isidentifier():
            raise OidsqlError(f"{name!r} cannot name a table. Use letters, digits and _.")
        key = name.lower()
        if key in seen or view_named(key) or key.startswith(("stored_", "wide_")) or db.has(key):
            raise OidsqlError(f"The name {name} is taken by a view or a table. Give yours another, such as my_{name}.")
        seen.add(key)
    return {name: _table(db, name, table) for name, table in given.items()}
