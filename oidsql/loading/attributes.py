"""The user's own columns. They play no part in evaluation, so they are only typed and joined when a run is stored."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from oidsql.engine.database import Database
from oidsql.engine.relations import Stacked
from oidsql.engine.step import Query, Step
from oidsql.formats.reading.source import Attributes, Source
from oidsql.model.errors import QueryError
from oidsql.model.value import Value


class OwnColumns(Step, frozen=True):
    template = "load/own_columns"
    pending: Pending
    names: Iterable[str]
    # The table that holds them, if they were read apart from the rows.
    late: str | None


class AttributeTypes(Step, frozen=True):
    template = "load/attribute_types"
    rows: Query
    kinds: dict[str, str]


class TypedAttributes(Step, frozen=True):
    template = "load/typed_attributes"
    rows: Query
    kinds: dict[str, str]
    types: dict[str, str]


class Pending(Value, frozen=True):
    """A staged source with attributes. `key` is the SQL, over its `rows`, of the value they are joined by."""

    source: Source
    rows: str
    key: str
    # The SQL of the row's number in its own file, where late attributes need it.
    file_row: str
    has_repeats: bool = False

    def resolve(self, db: Database, name: str) -> Attributes | None:
        if self.source.late_attributes is None:
            kinds = self.source.attributes
            return Attributes(OwnColumns(self, kinds, None), kinds) if kinds else None
        try:
            late = self.source.late_attributes()
            if not late.kinds:
                return None
            db.store(name, late.select, "late_row")
        except QueryError as error:
            raise self.source.origin.explain(error) from None
        return Attributes(OwnColumns(self, late.kinds, name), late.kinds)


def typed(db: Database, found: Attributes) -> TypedAttributes:
    """The attributes, each in the narrowest type that keeps its values apart."""
    untyped = {column: kind for column, kind in found.kinds.items() if kind != "typed"}
    types = dict(db.values(AttributeTypes(found.select, untyped))) if untyped else {}
    return TypedAttributes(found.select, found.kinds, types)


def combined(sets: list[Attributes]) -> Attributes:
    """The attributes of several files of one table, as one."""
    kinds: dict[str, str] = {}
    for found in sets:
        for column, kind in found.kinds.items():
            known = next((name for name in kinds if name.lower() == column.lower()), column)
            kinds[known] = kind if kinds.get(known, kind) == kind else "text"
    return Attributes(Stacked([found.select for found in sets]), kinds)


def joins(db: Database, table: str, pending: Sequence[Pending], *, are_stacked: bool) -> dict[str, list[str]]:
    """The views to join to an input table, each with the columns to take from it. A later file's column wins a name."""
    sets = [found for index, item in enumerate(pending) if (found := item.resolve(db, f"late_{table}_{index}"))]
    views: dict[str, list[str]] = {}
    taken: set[str] = set()
    for index, found in reversed(list(enumerate([combined(sets)] if are_stacked and sets else sets))):
        name = f"own_{table}_{index}"
        db.view(name, typed(db, found), shared=True)
        views[name] = [column for column in found.kinds if column.lower() not in taken]
        taken.update(column.lower() for column in found.kinds)
    return dict(reversed(views.items()))
