"""Prints rows: as a table for people, or as CSV, JSON or Parquet for programs."""

from __future__ import annotations

import shutil
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from oidsql.errors import OidsqlError

if TYPE_CHECKING:
    import duckdb

    from oidsql.analysis.session import Session
    from oidsql.database import Database

MOST_ROWS, MOST_FAILURES, WIDEST_CELL = 2000, 100, 100
FILE_FORMATS = ("csv", "json", "parquet")


def printable(text: str) -> str:
    """Control characters as escapes, so that a label cannot move the cursor."""
    return text if text.isprintable() else "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.2e}" if 0 < abs(value) < 5e-5 else f"{value:.4f}"
    text = printable(str(value))
    return text if len(text) <= WIDEST_CELL else text[: WIDEST_CELL - 3] + "..."


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def table(names: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    padded = []
    for name, values in zip(names, columns, strict=True):
        is_number = any(isinstance(value, int | float | Decimal) and not isinstance(value, bool) for value in values)
        is_whole = all(
            value is None or (isinstance(value, float) and value.is_integer() and abs(value) < 1e15) for value in values
        )
        if is_whole and any(isinstance(value, float) and abs(value) > 1 for value in values):
            values = tuple(None if value is None else int(value) for value in values)
        texts = [printable(name), *map(cell, values)]
        width = max(map(_width, texts))
        texts.insert(1, "-" * width)
        padded.append(
            [
                " " * (width - _width(text)) + text if is_number else text + " " * (width - _width(text))
                for text in texts
            ]
        )
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def warn(messages: Iterable[str]) -> None:
    sys.stdout.flush()
    for message in messages:
        click.echo(f"{click.style('Warning:', fg='yellow')} {printable(message)}", err=True)


def fail_on(failures: list[str]) -> None:
    """End as a failed gate, if any row failed it."""
    sys.stdout.flush()
    for failure in failures[:MOST_FAILURES]:
        click.echo(f"Failed: {printable(failure)}", err=True)
    if len(failures) > MOST_FAILURES:
        click.echo(f"Failed: {len(failures) - MOST_FAILURES:,} more rows.", err=True)
    if failures:
        raise SystemExit(1)


def _export(db: Database, relation: duckdb.DuckDBPyRelation, file_format: str, path: Path) -> None:
    db.connection.register("exported", relation)
    columns = zip(relation.columns, map(str, relation.types), strict=True)
    db.execute(db.sql("store/export", columns=list(columns), format=file_format, path=str(path)))


def print_rows(db: Database, query: str, output_format: str, out: str | None = None) -> None:
    """The rows of the query's last statement."""
    with db.relation(query) as relation:
        if relation is None:
            return
        if out is not None:
            from oidsql.folder.commit import replacing_file

            file_format = (
                Path(out).suffix[1:].lower() if Path(out).suffix[1:].lower() in FILE_FORMATS else output_format
            )
            if file_format == "table":
                raise OidsqlError(f"--out {out} must end in .csv, .json or .parquet, or go with --format csv or json.")
            with replacing_file(Path(out)) as staged:
                _export(db, relation, file_format, staged)
        elif output_format == "table":
            # Python needs another package to hold a time zone.
            zoned = ", ".join(
                f"#{place}" + "::varchar" * ("TIME ZONE" in str(kind)) for place, kind in enumerate(relation.types, 1)
            )
            rows = relation.limit(MOST_ROWS + 1).project(zoned).fetchall()
            click.echo(table(relation.columns, rows[:MOST_ROWS]))
            if len(rows) > MOST_ROWS:
                warn([f"Only the first {MOST_ROWS:,} rows are shown. For all of them, use --format csv or --out."])
        else:
            _export(db, relation, output_format, staged := db.folder / "printed")
            sys.stdout.flush()
            with staged.open("rb") as stream:
                shutil.copyfileobj(stream, sys.stdout.buffer)


def print_values(columns: dict[str, str], rows: Iterable[Sequence[object]], output_format: str) -> None:
    """Rows that come from no run. `columns` maps names to SQL types."""
    from oidsql.database import Database, Resources
    from oidsql.scratch import Scratch
    from oidsql.templates import constant_rows

    scratch = Scratch()
    print_rows(Database(scratch.path, Resources()), constant_rows(columns, rows), output_format)
    scratch.close()


def answer(session: Session, query: str, output_format: str, out: str | None, show_sql: bool = False) -> None:
    if show_sql:
        click.echo(query)
        return
    with session.prepared(query):
        print_rows(session.db, query, output_format, out)
    if session.folder.manifest["counts"].get("left_out_images"):
        warn(
            [
                f"This run is a subset of {session.folder.manifest['counts']['images']:,} images, "
                "and small subsets read high."
            ]
        )
