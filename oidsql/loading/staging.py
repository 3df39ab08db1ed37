"""Runs each source's select once, and keeps its rows in file order."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import PurePath

from oidsql.database import Database
from oidsql.dataset import BOX_COLUMNS, FILE_ROW_COLUMNS, OPTIONAL_COLUMNS, ROW_COLUMNS, Table
from oidsql.errors import OidsqlError, QueryError
from oidsql.readers.source import Source


def keep(db: Database, name: str, source: Source, select: str, row_column: str, first_row: int = 1) -> int:
    """Store a select over the source. DuckDB's complaints become ours, with the file, the row and a remedy."""
    try:
        return db.store(name, select, row_column, first_row)
    except QueryError as error:
        repaired = source.origin.repair(select, error)
        if repaired is None:
            raise source.origin.explain(error) from None
    return keep(db, name, source, repaired, row_column, first_row)


@dataclass
class Part:
    """One source's rows. Rows are numbered on from those of the source before."""

    name: str
    source: Source
    rows: int
    file_rows_before: int
    file_row: str
    has_repeats: bool

    @property
    def short_name(self) -> str:
        """The file's name without its folder, for text that is stored with a run."""
        return PurePath(self.source.origin.name).name


@dataclass
class Staged:
    """The sources of one input table, seen together as the view `staged_<kind>`."""

    kind: str
    parts: list[Part] = field(default_factory=list)

    def locate(self, file_row: int) -> str:
        part = [part for part in self.parts if part.file_rows_before < file_row][-1]
        return part.source.origin.locate(file_row - part.file_rows_before)

    def describe(self) -> Table:
        sources = [part.source for part in self.parts]
        filled = [part.source for part in self.parts if part.rows] or sources[:1]
        if len({(source.box_format, source.sized_by) for source in filled}) > 1:
            names = " and ".join(source.origin.name for source in filled[:4])
            raise OidsqlError(f"{names} write their boxes in different ways. Give them all one layout.")
        columns = [name for name in OPTIONAL_COLUMNS[self.kind] if any(name in source.columns for source in sources)]
        return Table(sum(part.rows for part in self.parts), filled[0].box_format if filled else None, columns=columns)


def stage(db: Database, kind: str, sources: list[Source], **context: object) -> Staged:
    staged, row_column, file_row_column = Staged(kind), ROW_COLUMNS[kind], FILE_ROW_COLUMNS.get(kind)
    rows = file_rows = 0
    for source in sources:
        name = f"staged_{kind}_{len(staged.parts)}"
        box = BOX_COLUMNS[source.box_format] if source.box_format else ()
        count = keep(
            db, name, source, db.sql("load/staged", kind=kind, source=source, box=box, **context), row_column, rows + 1
        )
        if file_row_column in source.columns:
            file_row, last = (
                f"{file_row_column} + {file_rows}",
                db.execute(f"select max({file_row_column}) from {name}")[0][0],
            )
        else:
            file_row, last = f"{row_column} - {rows - file_rows}", count
        staged.parts.append(Part(name, source, count, file_rows, file_row, file_row_column in source.columns))
        rows, file_rows = rows + count, file_rows + (last or 0)
    db.view(
        f"staged_{kind}", db.sql("load/all_parts", kind=kind, parts=staged.parts, table=staged.describe()), shared=True
    )
    return staged
