"""The columns that a search goes through, each cut into values or bands, and the predicates that name those."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from oidsql.engine import syntax
from oidsql.engine.step import Step
from oidsql.engine.templates import identifier, literal
from oidsql.model.errors import OidsqlError
from oidsql.model.results import Row
from oidsql.model.value import Value
from oidsql.questions.runs.expressions import EVERY_FAMILY, OVERLAP, Expressions
from oidsql.questions.runs.session import Session

# The code of a missing value.
NULL = -1
MOST_COLUMNS, MOST_VALUES, MOST_CLASSES, BANDS = 24, 1000, 30_000, 40
# A value that fewer rows have cannot be a finding. A number with at most FEW_VALUES is not cut into bands.
FEWEST_ROWS, FEW_VALUES, SAMPLE = 5, 5, 100_000
_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL.*")
_TIME = re.compile(r"DATE|TIME(STAMP(_N?M?S| WITH TIME ZONE)?)?")
# Such text sorts as its dates do.
ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9:.,]+ ?(Z|[-+][0-9:]+)?)?"
BOOKKEEPING = re.compile(
    r"(?i).*(licen[cs]e|url|md5|sha\d|checksum|[ug]uid|xclick).*|(.*_)?(uri|path|filename)|id|index|unnamed.*"
    r"|source_(area|width|height|[xy]_\w+|\w*_?id|label|file_name)"
)
_TABLES = {"images": "images", "classes": "classes", "box": "boxes", "geometry": "boxes"}


class Column(Value, frozen=True):
    # As a user would write it in a slice, and as it stands in our SQL.
    text: str
    sql: str
    family: str
    type: str
    is_ours: bool = False

    @property
    def is_number(self) -> bool:
        return bool(_NUMBER.fullmatch(self.type))

    @property
    def is_ordered(self) -> bool:
        return self.is_number or bool(_TIME.fullmatch(self.type))

    def constant(self, value: str) -> str:
        """A long number is quoted, so that it is read as the column's type and not as a decimal."""
        is_plain = self.type == "BOOLEAN" or (self.is_number and re.fullmatch(r"-?\d+|-?[\d.]{1,12}", value))
        return value if is_plain else literal(value)


class Axis(Value, frozen=True):
    """A column with a list of `values`, or with the `edges` between its bands, as SQL."""

    name: str
    column: Column
    values: Sequence[str] = ()
    edges: Sequence[str] = ()
    is_whole: bool = False


class Condition(Value, frozen=True):
    """The rows whose code on an axis is from `low` to `high`."""

    axis: Axis
    low: int
    high: int

    def meets(self, other: Condition) -> bool:
        return self.axis == other.axis and self.low <= other.high and other.low <= self.high

    @property
    def text(self) -> str:
        column, edges = self.axis.column, self.axis.edges
        if self.low == NULL:
            return f"{column.text} is null"
        if not edges:
            return f"{column.text} = {column.constant(self.axis.values[self.low])}"
        if self.axis.is_whole and self.low > 0 and self.high < len(edges):
            first, after = (math.ceil(float(edges[place].strip("'"))) for place in (self.low - 1, self.high))
            if after - first == 1:
                return f"{column.text} = {first}"
        ends = [f"{column.text} >= {edges[self.low - 1]}"] if self.low else []
        ends += [f"{column.text} < {edges[self.high]}"] if self.high < len(edges) else []
        return " and ".join(ends) or f"{column.text} is not null"


class ColumnValues(Step, frozen=True):
    template = "search/column_values"
    scope: str
    columns: Sequence[Column]
    uses: Sequence[str]
    stride: int
    most_values: int
    fewest: int
    # A later run can have false positives in images that this one does not evaluate.
    is_change: bool
    iso_date: str = ISO_DATE
    quantiles: Sequence[float] = tuple(band / BANDS for band in range(BANDS + 1))


class Axes(Value, frozen=True):
    axes: list[Axis]
    # What `in_scope` must join for those of the boxes.
    uses: list[str]
    # The columns that are not searched, by the reason.
    skipped: dict[str, list[str]]

    def of(self, *families: str) -> list[Axis]:
        return [axis for axis in self.axes if axis.column.family in families]


def _own_columns(session: Session, expressions: Expressions) -> Iterator[Column]:
    """Ours that every dataset has, then the user's."""
    data, known = session.data, expressions.columns
    shape = ["relative_area", "pixel_area", "aspect_ratio", *data.derived] * session.protocol.geometry.has_place
    joined = [name for names in session.joins.values() for name in names]
    named = [("classes", name, True) for name in ("name", "frequency", "description_type")]
    named += [("images", name, True) for name in ("object_count", "width", "height")]
    named += [("boxes", name, True) for name in (*shape, "kind")]
    named += [("images", name, False) for name in dict.fromkeys([*data.images.attributes, *joined])]
    named += [("boxes", name, False) for name in data.objects.attributes]
    named += [("classes", name, False) for name in data.classes.attributes]
    for table, name, is_ours in named:
        if name in known[table]:
            is_shared = sum(name.lower() in map(str.lower, columns) for columns in known.values()) > 1
            text = f"{table}." * is_shared + syntax.plain_name(session.db, name)
            family = table if table != "boxes" else "geometry" if name in data.geometry else "box"
            yield Column(text, f"{table}.{identifier(name)}", family, known[table][name], is_ours)


def _given_columns(expressions: Expressions, nodes: list[syntax.Node]) -> Iterator[Column]:
    for node in nodes:
        sql, kind = expressions.sql(node), expressions.type_within(node, EVERY_FAMILY) or ""
        families = (
            name for name in ("images", "classes", "geometry") if expressions.type_within(node, frozenset({name}))
        )
        path = node.get("column_names", ())
        text = ".".join(syntax.plain_name(expressions.db, name) for name in path) or f"({sql})"
        yield Column(text, sql, next(families, "box"), kind)


def _edges(column: Column, quantiles: list[str]) -> list[str]:
    """Between bands of about equal size. A number is cut short as far as the one before it allows."""
    values = [value for value, _ in groupby(quantiles)]
    values = values[:-1] if len(values) > 2 and quantiles[-2] != quantiles[-1] else values
    if not column.is_number:
        return [literal(value) for value in values[1:]]
    edges = []
    for before, value in pairwise(number for number in map(float, values) if math.isfinite(number)):
        if value > before:
            digits = -math.floor(math.log10((value - before) / 2))
            edges.append(f"{math.floor(value * 10**digits + 1e-9) / 10**digits:.{max(digits, 0)}f}")
    return [column.constant(edge.rstrip("0").rstrip(".") if "." in edge else edge) for edge in edges]


def _cuts(column: Column, found: Row) -> Iterator[dict[str, list[str]]]:
    """Whole numbers and days can be names, as of cameras, so they are tried both ways."""
    count, is_shape = found["distinct_values"] - found["has_nulls"], column.is_ours and column.type == "DOUBLE"
    is_banded = bool(found["quantiles"]) and (count > FEW_VALUES or is_shape)
    is_countable = found["is_whole"] or not column.is_number
    may_be_names = not column.is_ours and (count <= BANDS or (is_countable and count <= MOST_VALUES))
    if is_banded and (edges := _edges(column, found["quantiles"])):
        yield {"edges": edges}
    if found["commonest"] and (not is_banded or may_be_names):
        yield {"values": found["commonest"]}


def _unsearchable(column: Column) -> str | None:
    if not column.is_ours and BOOKKEEPING.fullmatch(column.text.rpartition(".")[2].strip('"')):
        return "bookkeeping"
    return "lists or records" if re.search(r"\]$|^(STRUCT|MAP|UNION|JSON|BLOB)", column.type) else None


def _profiles(
    session: Session, columns: list[Column], uses: list[str], is_change: bool
) -> Iterator[tuple[Column, Row]]:
    stride = math.ceil(max(session.folder.manifest.counts["boxes"], 1) / SAMPLE)
    for scope in dict.fromkeys(_TABLES.values()):
        if some := [column for column in columns if _TABLES[column.family] == scope]:
            most, fewest = (MOST_CLASSES, 1) if scope == "classes" else (MOST_VALUES, FEWEST_ROWS)
            rows = session.rows(ColumnValues(scope, some, uses, stride, most, fewest, is_change))
            yield from ((some[row["place"]], row) for row in sorted(rows, key=lambda row: row["place"]))


def axes_of(session: Session, by: Sequence[str], *, is_change: bool = False) -> Axes:
    """With expressions in `by`, those and the class alone."""
    expressions, skipped = Expressions(session), dict[str, list[str]]()
    nodes = [expressions.parse("--by", text) for text in by]
    columns, uses = list(_own_columns(session, expressions)), ["overlaps"] * (OVERLAP in session.data.derived)
    if nodes:
        given, uses = list(_given_columns(expressions, nodes)), expressions.uses(nodes)
        columns = [*(column for column in columns[:1] if column.text not in [item.text for item in given]), *given]
    if not session.protocol.geometry.has_place:
        uses = [name for name in uses if name != "overlaps"]
    if "overlaps" in uses:
        session.materialise("object_overlaps")

    def skip(column: Column, reason: str) -> None:
        if not column.is_ours:
            skipped.setdefault(reason, []).append(column.text)

    searchable: list[Column] = []
    for column in columns:
        reason = _unsearchable(column)
        if nodes and reason == "lists or records":
            raise OidsqlError(f"--by {column.text} gives lists or records. Give a number, a text or a condition.")
        if reason and not nodes:
            skip(column, reason)
        elif not column.is_ours and sum(not other.is_ours for other in searchable) >= MOST_COLUMNS:
            skip(column, f"after the first {MOST_COLUMNS}; name them with --by")
        else:
            searchable.append(column)

    axes: list[Axis] = []
    for column, found in _profiles(session, searchable, uses, is_change):
        is_covered = column.text == "pixel_area" and any(axis.column.text == "relative_area" for axis in axes)
        cuts = (
            list(_cuts(column, found)) if found["distinct_values"] > 1 and not (is_covered and column.is_ours) else []
        )
        axes += [
            Axis(f"axis_{len(axes) + place}", column, **cut, is_whole=found["is_whole"])
            for place, cut in enumerate(cuts)
        ]
        if not cuts:
            skip(column, "one value" if found["distinct_values"] <= 1 else f"no value in {FEWEST_ROWS} rows")
    return Axes(axes, uses, skipped)
