"""A slice's expressions: what each reads, and which parts of it are known of a row that is no box.

A false positive has an image, a class and a place, but no box columns. It belongs to a group if some box's columns
would put it there. To find that out without trying every box on every false positive, an expression is cut into the
parts that the false positive knows, the parts that only a box knows, and a formula over both. The parts are mostly
true or false, so they have few combinations. An image without boxes is treated alike: it knows its own columns.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from oidsql.engine import syntax
from oidsql.engine.relations import AllRows, expression_over
from oidsql.engine.step import Query
from oidsql.engine.syntax import Node
from oidsql.engine.templates import identifier
from oidsql.model.errors import OidsqlError, QueryError
from oidsql.model.value import Value
from oidsql.questions.runs.session import Session

# Stand-ins for tables: for each, its columns' SQL names and types.
Tables = dict[str, dict[str, str]]
_INTERNAL = ("image_key", "class_key", "counted_lanes", "is_group_box")
_VIEWS = {"boxes": "slice_boxes", "images": "keyed_images", "classes": "keyed_classes"}
OVERLAP = "neighbour_overlap"
# The columns fall in four families: "box", "geometry", "images" and "classes".
OF_IMAGE, OF_DETECTION = frozenset({"images"}), frozenset({"images", "classes", "geometry"})
EVERY_FAMILY = OF_DETECTION | {"box"}


class Part(Value, frozen=True):
    """A piece of an expression, and the column that holds its value."""

    name: str
    sql: str
    type: str
    is_known: bool


class Separated(Value, frozen=True):
    """For each expression, a formula over the names of the parts."""

    formulas: Sequence[str]
    known: Sequence[Part]
    unknown: Sequence[Part]


class Expressions:
    def __init__(self, session: Session, boxes: Query | None = None) -> None:
        """`boxes` are other rows to stand in the place of the boxes."""
        self.session, self.db = session, session.db
        views: dict[str, Query] = {table: AllRows(view) for table, view in _VIEWS.items()}
        self.columns = {
            table: session.columns(view) for table, view in (views | {"boxes": boxes or views["boxes"]}).items()
        }
        self.columns["boxes"] |= dict.fromkeys(session.data.derived, "DOUBLE")
        self._types: dict[str, str | None] = {}

    def parse(self, flag: str, text: str) -> Node:
        """A user's expression. It must give one value for each box, and the same one every time."""
        try:
            node = syntax.parse_expression(self.db, text)
            if node["alias"] and flag != "--by":
                raise QueryError("only --by takes a name after `as`")
        except QueryError as error:
            raise OidsqlError(
                f"{flag} {text!r} is not one SQL expression ({str(error).splitlines()[0]}).\n"
                'Put a column name that has spaces, or that is an SQL word, in "double quotes".'
            ) from None
        for item in syntax.walk(node, enters_subqueries=False):
            is_whole_row = [name.lower() for name in item.get("column_names", ())] in [[table] for table in _VIEWS]
            if is_whole_row or item.get("class") in ("STAR", "POSITIONAL_REFERENCE"):
                raise self._refusal(flag, text, "name each column that it reads")
        sql, tables = self.sql(node), self._tables(node, EVERY_FAMILY)
        try:
            self.session.columns(expression_over(sql, tables, as_filter=True))
        except QueryError as error:
            fault = str(error).splitlines()[0].removeprefix("Binder Error: ").replace("WHERE clause", "A slice")
            raise self._refusal(flag, text, fault) from None
        if any(item.get("class") == "FUNCTION" for item in syntax.walk(node)) and self.db.is_volatile(sql, tables):
            raise OidsqlError(
                f"{flag} {text!r} gives other values each time.\n"
                "For a stable choice, use hash(image_id) % 2 or the like."
            )
        return node

    def _refusal(self, flag: str, text: str, fault: str) -> OidsqlError:
        listing = "\n".join(
            f"  {kind}: {', '.join(name for name in self.columns[table] if name not in _INTERNAL)}"
            for kind, table in (("box", "boxes"), ("image", "images"), ("class", "classes"))
        )
        return OidsqlError(f"{flag} {text!r}: {fault}\nText goes in 'single quotes'. The columns are:\n{listing}")

    def sql(self, node: Node) -> str:
        return syntax.to_sql(self.db, node)

    def _named(self, node: Node) -> list[tuple[str, str, str]]:
        """The table, name and family of each column that the expression may read."""
        named = syntax.column_names(node)
        return [
            (table, name, table if table != "boxes" else "geometry" if name in self.session.data.geometry else "box")
            for table, columns in self.columns.items()
            for name in columns
            if name.lower() in named and name not in _INTERNAL
        ]

    def _stand_ins(self, columns: Iterable[tuple[str, str, str]]) -> Tables:
        tables: Tables = {table: {} for table in _VIEWS}
        for table, name, _ in columns:
            tables[table][identifier(name)] = self.columns[table][name]
        return tables

    def _tables(self, node: Node, families: frozenset[str]) -> Tables:
        return self._stand_ins(column for column in self._named(node) if column[2] in families)

    def _type(self, sql: str, tables: Tables) -> str | None:
        if (query := expression_over(sql, tables)) not in self._types:
            try:
                self._types[query] = self.db.columns(query)["value"]
            except QueryError:
                self._types[query] = None
        return self._types[query]

    def type_within(self, node: Node, families: frozenset[str]) -> str | None:
        """The expression's type, or None if it reads a column of another family."""
        return self._type(self.sql(node), self._tables(node, families))

    def uses(self, nodes: Sequence[Node]) -> list[str]:
        """What `in_scope`, of `sql/macros/slices.jinja`, must join for these expressions."""
        tables = [
            table
            for table in ("images", "classes")
            if not all(self.type_within(node, EVERY_FAMILY - {table}) for node in nodes)
        ]
        return [
            *tables,
            *["overlaps"] * (OVERLAP in self.session.data.derived and OVERLAP in syntax.column_names(list(nodes))),
        ]

    def _guarded(self, sql: str, tables: Tables) -> str:
        """A part can meet values that the rest of its expression would have kept from it. A failure is then null."""
        return f"try({sql})" if self._type(f"try({sql})", tables) else sql

    def separate(self, nodes: list[Node], known: frozenset[str], prefix: str, *, is_exact: bool) -> Separated:
        """Unless `is_exact`, a comparison of a known with an unknown value is one unknown part."""
        parts: dict[str, Part] = {}

        def part(sql: str, kind: str, is_known: bool) -> str:
            return parts.setdefault(sql, Part(f"{prefix}_{len(parts)}", sql, kind, is_known)).name

        def of_parts() -> Tables:
            return {"parts": {part.name: part.type for part in parts.values()}}

        def is_logical(operand: Node) -> bool:
            return bool(self.type_within(operand, frozenset())) or self.type_within(operand, EVERY_FAMILY) == "BOOLEAN"

        def by_columns(node: Node) -> Node:
            """The operands of a lambda, a subquery or a dotted call cannot be taken out, so each column is a part."""
            named, values = self._named(node), {table: dict[str, str]() for table in _VIEWS}
            for table, name, family in named:
                if not self._type(
                    self.sql(node), self._stand_ins(other for other in named if other[:2] != (table, name))
                ):
                    values[table][name] = part(
                        f"{table}.{identifier(name)}", self.columns[table][name], family in known
                    )
            return syntax.over_values(self.db, node, values)

        def formula(node: Node) -> Node:
            if self.type_within(node, frozenset()):
                return node
            if (kind := self.type_within(node, EVERY_FAMILY)) is None:  # It means nothing without its surroundings.
                return node
            is_known = self.type_within(node, known) is not None
            if not is_known and not self.type_within(node, EVERY_FAMILY - known):
                cut = syntax.map_operands(node, lambda item: formula(item) if is_exact or is_logical(item) else item)
                if self._type(self.sql(cut), of_parts()):
                    return cut
                if is_exact:
                    return by_columns(node)
            sql = self._guarded(self.sql(node), self._tables(node, EVERY_FAMILY))
            return syntax.column(part(sql, kind, is_known), node["alias"])

        formulas = [formula(node) for node in nodes]
        used = [part for part in parts.values() if part.name in syntax.column_names(formulas)]
        return Separated(
            [self._guarded(self.sql(node), of_parts()) for node in formulas],
            [part for part in used if part.is_known],
            [part for part in used if not part.is_known],
        )
