"""Rows with named columns, however they are stored."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from oidsql.engine.relations import AllRows, parquet
from oidsql.engine.step import Step
from oidsql.formats.reading.source import Attributes, Origin, Reading
from oidsql.model.errors import OidsqlError, QueryError
from oidsql.model.results import Row

FIRST_ROWS = 2000


class InputTable(Origin):
    """`scan` yields the column at position i as `c<i>`."""

    names: list[str]
    # How the user's own columns arrive: as "text", "typed", or "late" (see `late_attributes`).
    attribute_kind = "typed"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        # For a column of objects that is read as "numbers", the fields to list.
        self.picked: dict[int, list[str]] = {}

    def scan(self, kinds: dict[int, str]) -> Step:
        raise NotImplementedError

    def first_cells(self, indexes: list[int]) -> Step:
        """Some columns of the first rows, as text."""
        return AllRows(f"({self.scan(dict.fromkeys(indexes, 'id'))})", limit=FIRST_ROWS)

    def look(self, reading: Reading, question: Step) -> Row:
        """The one row of a query over the table."""
        try:
            return reading.db.row(question)
        except QueryError as error:
            raise self.explain(error) from None

    def has_integers(self, index: int) -> bool:
        return False

    def members(self, index: int) -> list[str]:
        """The names of a column's fields, if it holds objects."""
        return []

    def text_index(self) -> int | None:
        """The column of a pandas index that has no name and holds text."""
        return None

    def is_read_exactly(self, index: int) -> bool:
        """Whether a value of this column that is no number stops the scan, so that a null is a gap."""
        return self.attribute_kind == "text"

    def late_attributes(self, used: list[str]) -> Attributes:
        raise NotImplementedError

    def check_image_ids(self, index: int) -> None:
        """Refuse ids whose spelling is already lost."""


class TypedColumns(Step, frozen=True):
    template = "read/typed"
    relation: str
    names: list[str]
    types: list[str]
    kinds: dict[int, str]
    picked: dict[int, list[str]]


class Members(Step, frozen=True):
    template = "read/members"
    relation: str
    column: str
    is_list: bool


class TypedTable(InputTable):
    """Parquet, Arrow or rows parsed in Python: any relation whose columns have types already."""

    def __init__(self, reading: Reading, name: str, relation: str) -> None:
        super().__init__(name)
        self.reading, self.relation = reading, relation
        try:
            types = reading.db.columns(AllRows(relation))
        except OidsqlError as error:
            raise OidsqlError(
                f"{name} is damaged, cut short or of another format: {str(error).splitlines()[0]}\nExport it again."
            ) from None
        self.names, self.types = list(types), list(types.values())

    def column(self, index: int) -> str:
        """A column's name in the relation."""
        return self.names[index]

    def scan(self, kinds: dict[int, str]) -> Step:
        return TypedColumns(
            self.relation, list(map(self.column, range(len(self.names)))), self.types, kinds, self.picked
        )

    def member_types(self, index: int) -> dict[str, str]:
        """The fields of a column of objects, or of lists of objects."""
        if not (found := re.fullmatch(r"STRUCT\(.*\)(\[\d*\])?", self.types[index])):
            return {}
        return self.reading.db.columns(Members(self.relation, self.column(index), bool(found[1])))

    def members(self, index: int) -> list[str]:
        return list(self.member_types(index)) if self.types[index].endswith(")") else []

    def text_index(self) -> int | None:
        columns = list(zip(self.names, self.types, strict=True))
        return columns.index(index) if (index := ("__index_level_0__", "VARCHAR")) in columns else None

    def has_integers(self, index: int) -> bool:
        return re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER", self.types[index]) is not None

    def is_read_exactly(self, index: int) -> bool:
        return self.types[index] in ("FLOAT", "DOUBLE") or self.has_integers(index)

    def check_image_ids(self, index: int) -> None:
        if self.types[index] in ("FLOAT", "DOUBLE"):
            raise OidsqlError(
                f"{self.name}: the image ids in {self.names[index]} are floating-point numbers, which lose digits and "
                f"leading zeros.\nRead them as text (in pandas, dtype={{{self.names[index]!r}: str}}) or as integers."
            )


def parquet_table(reading: Reading, name: str, paths: list[Path]) -> TypedTable:
    return TypedTable(
        reading, name, parquet([reading.files.plain(path, is_text=False) for path in paths], by_name=True)
    )


def _readable(column: Any) -> Any:
    """The column in a type that DuckDB reads: pandas' bins as their bounds, and half-precision numbers widened."""
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        # Arrow cannot take from the string views that polars uses.
        kind = pa.large_string() if pa.types.is_string_view(column.type.value_type) else column.type.value_type
        column = pa.chunked_array([chunk.dictionary.cast(kind).take(chunk.indices) for chunk in column.chunks], kind)
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
    if pa.types.is_decimal256(column.type):
        return column.cast(pa.float64())
    if pa.types.is_nested(column.type) and "halffloat" in str(column.type) and hasattr(column.type, "value_type"):
        return column.cast(pa.list_(pa.float32())) if pa.types.is_float16(column.type.value_type) else column
    return column.cast(pa.float32()) if pa.types.is_float16(column.type) else column


def _with_text(frame: Any, name: str) -> Any:
    """A pandas or polars frame, with one column as text."""
    column = frame[name]
    if hasattr(frame, "iloc"):
        frame = frame.copy(deep=False)
        frame[name] = column.astype(object).map(str, na_action="ignore")
        return frame
    return frame.with_columns(type(column)(name, [None if cell is None else str(cell) for cell in column.to_list()]))


def _whole(stream: Any) -> Any:
    """All the rows. A frame's column that Arrow has no type for, such as Python objects or Int128, becomes text."""
    import pyarrow as pa

    faults = (pa.ArrowException, TypeError, ValueError, OverflowError)
    try:
        return pa.RecordBatchReader.from_stream(stream).read_all()
    except faults:
        if not (stream.columns.is_unique if hasattr(stream, "iloc") else hasattr(stream, "with_columns")):
            raise
    for name in stream.columns:
        try:
            pa.array(stream[name], from_pandas=True) if hasattr(stream, "iloc") else pa.chunked_array(stream[name])
        except faults:
            stream = _with_text(stream, name)
    return pa.RecordBatchReader.from_stream(stream).read_all()


def collected(value: Any) -> Any:
    """A polars LazyFrame's rows, or any other value as it is."""
    return value.collect() if type(value).__name__ == "LazyFrame" else value


def arrow_rows(name: str, stream: object) -> Any:
    import pyarrow as pa

    try:
        table = _whole(stream)
        return pa.Table.from_arrays([_readable(column) for column in table.columns], table.column_names)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise OidsqlError(f"{name} cannot be read: {error}\nGive each column its own name and one type.") from None


def arrow_table(reading: Reading, name: str, stream: object) -> TypedTable | None:
    """None for a table without columns."""
    table = arrow_rows(name, stream)
    return TypedTable(reading, name, reading.db.register(table)) if table.num_columns else None
