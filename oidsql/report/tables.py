"""A table as every page shows it. `reports/parts.html` and `reports/parts.md` each have one macro that prints it."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from oidsql.model.results import Row
from oidsql.model.value import Value
from oidsql.report.commands import Command
from oidsql.report.numbers import Kind, number

MOST_ROWS = 500
_OF_TEXT = ("name", "text", "prose", "code", "drawing")


class Column(Value, frozen=True):
    key: str
    title: str
    # A "name" says "unknown" for a null. A "drawing" is left to the page, and is absent from Markdown.
    kind: Kind | Literal["name", "text", "prose", "code", "drawing"] = "figure"
    # For an interval, the column of its upper end.
    until: str | None = None
    # For a bar beside the number: its colour, and the value that fills it.
    bar: str | None = None
    full: float = 1.0
    # Which of the table's commands gives it, if any does.
    source: int | None = 0

    @property
    def is_numeric(self) -> bool:
        return self.kind not in _OF_TEXT

    def text(self, row: Row) -> str:
        value = row.get(self.key)
        match self.kind:
            case "name" if value is None:
                return "unknown"
            case "name" | "text" | "prose" | "code" | "drawing":
                return number(value, "exact")
            case kind if self.until and value is not None:
                return f"{number(value, kind)} to {number(row[self.until], kind)}"
            case kind:
                return number(value, kind)

    def sorts_by(self, row: Row) -> str:
        return repr(float(value)) if isinstance(value := row.get(self.key), int | float | Decimal) else ""

    def filled(self, row: Row) -> float:
        return min(abs(row.get(self.key) or 0) / (self.full or 1), 1)


class Table(Value, frozen=True):
    """Its rows are those of its first command, in any order. Whatever is left out of them, its `note` says."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    commands: Sequence[Command]
    note: str = ""
    # For each row, "gain", "loss", "noise" or "total"; or "" for none.
    tones: Sequence[str] = ()

    def cut(self, most: int = MOST_ROWS, which: str = "first", *, is_whole: bool = True) -> Table:
        """Unless the table `is_whole`, more rows were never read."""
        if len(self.rows) <= most:
            return self
        total = f" of {len(self.rows):,}" * is_whole
        said = f"Only the {which} {most:,}{total} rows are shown."
        return self.replace(rows=self.rows[:most], tones=self.tones[:most], note=f"{self.note} {said}".strip())


def with_bar(column: Column, rows: Sequence[Row], colour: str = "tp") -> Column:
    """The largest value fills it."""
    return column.replace(bar=colour, full=max((abs(row[column.key] or 0) for row in rows), default=1))


def plain_columns(names: Sequence[str], rows: Sequence[Row]) -> list[Column]:
    """For a query of the user's."""

    def is_numeric(name: str) -> bool:
        return any(isinstance(row[name], int | float | Decimal) and not isinstance(row[name], bool) for row in rows)

    return [Column(name, name, "plain" if is_numeric(name) else "text") for name in names]


def group_columns(keys: Sequence[str], *, per_class: bool) -> list[Column]:
    """`keys` tell a slice's rows apart. A class is shown by its name."""
    own = [Column(key, "Group" if key == "value" else key, "name") for key in (keys[:-2] if per_class else keys)]
    return [*own, *[Column("name", "Class", "name")] * per_class]


def group_name(table: Table, row: Row) -> str:
    return ", ".join(column.text(row) for column in table.columns if column.kind == "name")
