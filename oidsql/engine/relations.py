"""Steps and relations that have nothing to do with detection: reading, copying and combining rows."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from oidsql.engine.step import Query, Step
from oidsql.engine.templates import literal


class AllRows(Step, frozen=True):
    template = "engine/all_rows"
    relation: str
    without: Sequence[str] = ()
    order: Sequence[str] = ()
    limit: int | None = None
    offset: int = 0

    @property
    def reads(self) -> set[str]:
        return {self.relation.partition("(")[0]}

    def __str__(self) -> str:
        """Without the header, which would be longer than the query."""
        return super().__str__().split("\n", 3)[3]


class Sorted(Step, frozen=True):
    template = "engine/sorted"
    rows: Step
    order: Sequence[str]
    span: tuple[int, int] | None = None


class Stacked(Step, frozen=True):
    template = "engine/stacked"
    parts: Sequence[Query]

    def inner(self) -> list[Step]:
        return [part for part in self.parts if isinstance(part, Step)]


class Scan(Step, frozen=True):
    template = "engine/scan"
    paths: Sequence[Path]
    row_number: str = ""
    first_row: int = 1


class Copy(Step, frozen=True):
    template = "engine/copy"
    query: Query
    destination: str
    split_by: str = ""


class Export(Step, frozen=True):
    template = "engine/export"
    # The names and types of the relation `exported`.
    columns: Sequence[tuple[str, str]]
    format: str
    destination: str


class ConstantRows(Step, frozen=True):
    template = "engine/constant_rows"
    # Each column's SQL type, and its values as a JSON list.
    columns: Mapping[str, str]
    values: Mapping[str, str]


def constant_rows(columns: Mapping[str, str], rows: Iterable[Sequence[object]]) -> ConstantRows:
    """Rows parsed in Python, in order. `columns` maps names to SQL types."""
    by_column = list(zip(*rows, strict=True)) or [()] * len(columns)
    return ConstantRows(columns, {name: json.dumps(column) for name, column in zip(columns, by_column, strict=True)})


def old_and_new(mapping: Mapping[str, str]) -> ConstantRows:
    return constant_rows({"old": "varchar", "new": "varchar"}, mapping.items())


def parquet(paths: Path | Iterable[Path], *, by_name: bool = False) -> str:
    return f"read_parquet({literal(paths)}, hive_partitioning = false{', union_by_name = true' * by_name})"


def between(relation: str, key: str, first: int, last: int) -> str:
    return f"(from {relation} where {key} between {first} and {last})"


def function_call(name: str, *arguments: object, **keywords: object) -> str:
    values = [*map(literal, arguments), *(f"{key} := {literal(value)}" for key, value in keywords.items())]
    return f"{name}({', '.join(values)})"


def expression_over(expression: str, tables: Mapping[str, Mapping[str, str]], *, as_filter: bool = False) -> str:
    """A select of the expression over stand-ins for tables, each given as its columns' SQL names and types."""
    stand_ins = ", ".join(
        f"(select null{''.join(f', null::{kind} as {name}' for name, kind in columns.items())}) as {table}"
        for table, columns in tables.items()
    )
    return f"select ({expression}) as value from {stand_ins}" + f" where ({expression}) is null" * as_filter
