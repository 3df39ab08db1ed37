"""Prints rows: as a table for people, or as CSV, JSON or Parquet for programs."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal

import click

from oidsql import api

MOST_ROWS, MOST_FAILURES, WIDEST_CELL = 2000, 100, 100


class Failed(SystemExit):
    """A failed gate, which alone exits with 1."""

    def __init__(self) -> None:
        super().__init__(1)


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
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def table(names: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """rich measures the cells. Its `Table` is not used: it takes 1.7 s for 2,000 rows, and 60 ms to import."""
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    padded = []
    for name, values in zip(names, columns, strict=True):
        is_number = any(isinstance(value, int | float | Decimal) and not isinstance(value, bool) for value in values)
        is_whole = all(
            value is None or (isinstance(value, float) and value.is_integer() and abs(value) < 1e15) for value in values
        )
        if is_whole and any(isinstance(value, float) and abs(value) > 1 for value in values):
            values = tuple(None if value is None else int(value) for value in values)
        if name.endswith("threshold") and "tp" in names:  # A rounded one would not give the counts beside it.
            values = tuple(None if value is None else Decimal(repr(value)) for value in values)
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
        raise Failed


def is_table(output_format: str | None, out: str | None = None) -> bool:
    return output_format in (None, "table") and out is None


def show(answer: api.Answer, output_format: str | None = None, out: str | None = None) -> None:
    if out is not None:
        answer.save(out, output_format)
    elif output_format in ("csv", "json"):
        sys.stdout.flush()
        answer.write(sys.stdout.buffer, output_format)
    else:
        names, rows = answer.head(MOST_ROWS + 1)
        click.echo(table(names, rows[:MOST_ROWS]) + (f"\n{answer.note}" if answer.note else ""))
        if len(rows) > MOST_ROWS:
            warn([f"Only the first {MOST_ROWS:,} rows are shown. For all of them, use --format csv or --out."])


def warn_of_subset(run: api.Run | api.Runs) -> None:
    if not isinstance(run, api.Run):
        warn(f"{name} is a subset of the images, and small subsets read high." for name in run.subsets)
    elif run.is_subset:
        warn([f"This run is a subset of {run.counts['images']:,} images, and small subsets read high."])


def figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4f}"
