"""Runs each source's select once, and keeps its rows in file order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query, Step
from oidsql.formats.reading.rows import TableSource
from oidsql.formats.reading.source import Source
from oidsql.model.dataset import TableFacts
from oidsql.model.errors import OidsqlError, QueryError
from oidsql.model.schema import BOX_COLUMNS, FILE_ROW_COLUMNS, OPTIONAL_COLUMNS, ROW_COLUMNS
from oidsql.model.value import Value


class StagedRows(Step, frozen=True):
    template = "load/staged"
    kind: str
    source: Source
    box: tuple[str, ...]
    # For detections: whether an option rewrites the ids of the images, and of the classes.
    is_rewritten: Mapping[str, bool]


class Background(Step, frozen=True):
    template = "load/background"
    rows: str
    kind: str
    box: tuple[str, ...]
    has_class: bool
    # "images" for the rows without a box, and "rest" for the others, which keep their numbers in the file.
    # "candidates" are found in one pass, and include all of the first.
    wanted: str
    rows_before: int


class StagedSource(Value, frozen=True):
    """One source's rows, in the table `name`. They are numbered on from those of the source before."""

    name: str
    source: Source
    rows: int
    file_rows_before: int
    # The SQL of a row's number in the files, where one row of a file can give several.
    file_row: str
    has_repeats: bool

    @property
    def short_name(self) -> str:
        """The file's name without its folder, for text that is stored with a run."""
        return PurePath(self.source.origin.name).name


class AllStaged(Step, frozen=True):
    template = "load/all_parts"
    kind: str
    parts: Sequence[StagedSource]
    table: TableFacts


def keep(db: Database, name: str, source: Source, select: Query, row_column: str, first_row: int = 1) -> int:
    """Store a select over the source. DuckDB's complaints become ours, with the file, the row and a remedy."""
    try:
        return db.store(name, select, row_column, first_row)
    except QueryError as error:
        raise source.origin.explain(error) from None


def _without_background(db: Database, step: Background, source: TableSource) -> tuple[str, int] | None:
    """The table of the other rows and their number, if some rows only stand for an image with nothing in it."""
    if not all(db.values(AllRows(f"({probe})", limit=1)) for probe in (step.replace(wanted="candidates"), step)):
        return None
    source.background_images = Source(source.origin, step, ["image_id"])
    source.columns = [FILE_ROW_COLUMNS[step.kind], *source.columns]
    name = f"{step.rows}_boxes"
    return name, db.store(name, step.replace(wanted="rest"), ROW_COLUMNS[step.kind], step.rows_before + 1)


def _describe(kind: str, parts: list[StagedSource]) -> TableFacts:
    sources = [part.source for part in parts]
    filled = [part.source for part in parts if part.rows] or sources[:1]
    if len({(source.box_format, source.sized_by) for source in filled}) > 1:
        names = " and ".join(source.origin.name for source in filled[:4])
        raise OidsqlError(f"{names} write their boxes in different ways. Give them all one layout.")
    columns = tuple(name for name in OPTIONAL_COLUMNS[kind] if any(name in source.columns for source in sources))
    return TableFacts(sum(part.rows for part in parts), filled[0].box_format if filled else None, columns=columns)


def stage(
    db: Database, kind: str, sources: list[Source], is_rewritten: Mapping[str, bool]
) -> tuple[list[StagedSource], TableFacts]:
    """The sources of one input table are then seen together as the view `staged_<kind>`."""
    parts: list[StagedSource] = []
    row_column, file_row_column = ROW_COLUMNS[kind], FILE_ROW_COLUMNS.get(kind, "")
    rows = file_rows = 0
    for source in sources:
        name = f"staged_{kind}_{len(parts)}"
        box = BOX_COLUMNS[source.box_format] if source.box_format else ()
        added = keep(db, name, source, StagedRows(kind, source, box, is_rewritten), row_column, rows + 1)
        if isinstance(source, TableSource) and source.has_background:
            step = Background(name, kind, box, source.no_class is None, "images", rows)
            name, added = _without_background(db, step, source) or (name, added)
        if has_repeats := file_row_column in source.columns:
            file_row, last = f"{file_row_column} + {file_rows}", db.extent(name, file_row_column)[1]
        else:
            file_row, last = f"{row_column} - {rows - file_rows}", added
        parts.append(StagedSource(name, source, added, file_rows, file_row, has_repeats))
        rows, file_rows = rows + added, file_rows + last
    table = _describe(kind, parts)
    db.view(f"staged_{kind}", AllStaged(kind, parts, table), shared=True)
    return parts, table
