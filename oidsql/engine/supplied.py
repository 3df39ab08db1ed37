"""What a user hands over with a query: values for its parameters, and tables that last as long as it runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from oidsql.engine.database import Bound, Database
from oidsql.engine.step import Query, Step
from oidsql.model.errors import OidsqlError, count
from oidsql.model.value import Value

Parameters = Mapping[str, Any] | Sequence[Any]


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's, since DuckDB binds only some of them."""
    return value.tolist() if hasattr(value, "tolist") else value


def _in_order(wanted: list[set[str]], given: Parameters) -> list[Parameters]:
    if isinstance(given, Mapping) and given:
        raise OidsqlError("The query's parameters have no names. Write each as $name, or give the values as a list.")
    if (total := sum(map(len, wanted))) != len(given):
        raise OidsqlError(
            f"The query has {count(total, 'parameter')}, and was given {count(len(given), 'value')}.\n"
            "Give a list with one value for each ?, or write each as $name."
        )
    values = map(_plain, given)
    return [[next(values) for _ in names] for names in wanted]


def _by_name(wanted: list[set[str]], given: Parameters) -> list[Parameters]:
    """As in SQL, the case of a name does not matter."""
    names = {name.lower() for some in wanted for name in some}
    if not isinstance(given, Mapping) and given:
        raise OidsqlError(
            f"The query names its parameters, so give a dict, as in {{{min(names)!r}: ...}}."
            if names
            else "The query has no parameter. Write ? where each value goes, or leave the values out."
        )
    values = {str(name).lower(): _plain(value) for name, value in dict(given).items()}
    if len(values) < len(given):
        raise OidsqlError("Two parameters differ only in case, which SQL ignores. Rename one.")
    if missing := min(names - values.keys(), default=None):
        raise OidsqlError(f"${missing} has no value. Give it as --param {missing}=VALUE, or as {{{missing!r}: ...}}.")
    if unused := values.keys() - names:
        raise OidsqlError(f"The query has no ${min(unused)}. Write that where the value goes, or leave the value out.")
    return [{name: values[name.lower()] for name in some} for some in wanted]


class Supplied(Value, frozen=True):
    parameters: Parameters = ()
    # Each is an Arrow table, or a step that reads a file.
    tables: Mapping[str, Any] = {}

    def _bound(self, db: Database, text: str) -> Query | Bound:
        statements = db.statements(text) if self.parameters or "$" in text or "?" in text else []
        wanted = [names for _, names in statements]
        if not self.parameters and not any(wanted):
            return text
        are_numbered = any(name.isdigit() for names in wanted for name in names)
        values = (_in_order if are_numbered else _by_name)(wanted, self.parameters)
        return Bound([statement for statement, _ in statements], values)

    @contextmanager
    def to(self, db: Database, query: Query) -> Iterator[Query | Bound]:
        """Yields what to run, while the tables are there."""
        with ExitStack() as stack:
            for name, table in self.tables.items():
                stack.enter_context(db.lent(name, table))
            yield query if isinstance(query, Step) else self._bound(db, query)
