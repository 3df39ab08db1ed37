"""The connection: the one place that hands SQL to DuckDB."""

from __future__ import annotations

import copy
import os
import re
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from oidsql.engine.relations import Copy, Export, Scan, expression_over
from oidsql.engine.step import Query, Step
from oidsql.engine.system import disk_full
from oidsql.engine.templates import identifier, literal
from oidsql.model.errors import OidsqlError, QueryError
from oidsql.model.options import Resources
from oidsql.model.reasons import REASONS
from oidsql.model.results import Row
from oidsql.model.value import Value

if TYPE_CHECKING:
    import pyarrow as pa

Trace = Callable[[str], object]
VERSION = duckdb.__version__
SMALLEST_MEMORY_LIMIT = 100_000_000
# Each thread holds blocks of every sort and hash table in a query, and those cannot spill.
BYTES_PER_THREAD = 150_000_000
# DuckDB's own default is 80% of the machine's memory; ours leaves half of it to other programs.
DEFAULT_SHARE = 0.5 / 0.8
LARGEST_IN_MEMORY = 2_500_000_000


class Bound(Value, frozen=True):
    """A user's statements, and for each the values of its parameters."""

    statements: Sequence[str]
    values: Sequence[Mapping[str, Any] | Sequence[Any]]


def without_last_semicolon(statements: str) -> str:
    """DuckDB wraps the text of the last statement in others, where a semicolon or a comment after it is an error."""
    if ";" not in statements:
        return statements
    text = statements.encode()
    for start, kind in reversed(duckdb.tokenize(statements)):
        if text[start : start + 1] == b";":
            text = text[:start]
        elif kind != duckdb.token_type.comment:
            break
    return text.decode()


def _nan_as_null(value: str, kind: Any) -> str | None:
    if kind.id in ("double", "float"):
        return f"if(isnan({value}), null, {value})"
    if kind.id == "list":
        item = _nan_as_null("item", kind.children[0][1])
        return item and f"list_transform({value}, lambda item: {item})"
    fields = (
        {name: _nan_as_null(f"({value}).{identifier(name)}", inner) for name, inner in kind.children}
        if kind.id == "struct"
        else {}
    )
    changes = ", ".join(f"{identifier(name)} := {sql}" for name, sql in fields.items() if sql)
    return f"if({value} is null, null, struct_update({value}, {changes}))" if changes else None


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise OidsqlError(
            f"{str(error).splitlines()[0]}\nRaise --memory-limit, lower --threads, or give --temp-dir more room."
        ) from None
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        if re.search("No space left|quota exceeded|File too large", str(error)):
            raise disk_full(error) from None
        raise QueryError(str(error)) from None
    except UnicodeError as error:
        raise QueryError(f"Invalid unicode: {error}") from None
    except RuntimeError as error:
        if "Query interrupted" in str(error):  # How DuckDB reports Ctrl-C.
            raise KeyboardInterrupt from None
        raise


_connections: weakref.WeakSet[Database] = weakref.WeakSet()


def _abandon_connections() -> None:
    """Freeing a connection in a forked child joins threads that it does not have, which crashes. So none is freed."""
    import ctypes

    for database in _connections:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(database))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_connections)


class Database:
    """An in-memory DuckDB, and the folder it may spill into.

    With `input_bytes`, it is set up for an evaluation of inputs of that size. Large ones pass through files on disk.
    """

    def __init__(
        self, folder: Path, resources: Resources, *, trace: Trace | None = None, input_bytes: float | None = None
    ) -> None:
        self.folder, self.trace = folder, trace
        self.is_cancelled, self._schema = False, ""
        self._numbers = count()
        self._functions: set[str] = set()
        # What another process must run to see the same stored tables.
        self.shared_views: dict[str, str] = {}
        self._connect(resources, input_bytes)
        _connections.add(self)

    def _connect(self, resources: Resources, input_bytes: float | None) -> None:
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "enable_external_file_cache": False,
                "temp_directory": str(self.folder / f"spill-{os.urandom(8).hex()}"),
                **({"threads": resources.threads} if resources.threads else {}),
            }
        )
        self.threads, self.memory = self._limits(resources.memory_limit)
        self.on_disk = (input_bytes or 0) > min(self.memory / 3, LARGEST_IN_MEMORY)
        self.connection.execute(f"set memory_limit = '{self.memory}B'; set threads = {self.threads}")
        self._track_progress(is_wanted=False)
        # On a low guess of its rows, the planner would make an `asof` join a cross product.
        self.connection.execute("set global asof_loop_join_threshold = 0")
        self._execute(f"create type reason as enum {REASONS!r}")
        if input_bytes is not None:
            # Each join's hash table is built from its right side. The planner guesses a CSV scan's size badly.
            # A long `in` list would become a join, after which threads no longer keep the rows of a file in order.
            self._execute("set disabled_optimizers = 'join_order,build_side_probe_side,in_clause'")
            self._execute("set global parquet_metadata_cache = true")

    def _limits(self, given: str | int | None) -> tuple[int, int]:
        size = "current_setting('memory_limit')" if given is None else literal(f"{given}{'B' * str(given).isdigit()}")
        try:
            query = f"select current_setting('threads'), parse_formatted_bytes({size})"
            threads, memory = self.connection.execute(query).fetchall()[0]
        except duckdb.Error:
            raise OidsqlError(f"--memory-limit is {given!r}. Write a size such as 400MB or 3GB.") from None
        if given is not None and memory < SMALLEST_MEMORY_LIMIT:
            raise OidsqlError(f"--memory-limit is {given}, but must be at least 100MB.")
        memory = int(memory * DEFAULT_SHARE) if given is None else memory
        return max(min(threads, memory // BYTES_PER_THREAD), 1), memory

    def keep_to_one_thread(self) -> None:
        """Over a few rows, handing each statement to other threads takes a sixth of the time."""
        self.connection.execute("set threads = 1")

    def sibling(self) -> Database:
        """Another connection to the same tables, with temporary tables of its own, for another thread."""
        other = copy.copy(self)
        other.connection = self.connection.cursor()
        other._track_progress(is_wanted=False)
        if self._schema:
            other._execute(f"set search_path = {literal(self._schema)}")
        return other

    def in_schema(self, name: str) -> Database:
        """A sibling that makes its tables, views and macros in a new schema, and looks there first."""
        self._execute(f"create schema {name}")
        home = copy.copy(self)
        home.shared_views, home._schema = {}, name
        return home.sibling()

    def _execute(self, statement: str, source: Query = "") -> list[tuple[Any, ...]]:
        if self.is_cancelled:
            raise KeyboardInterrupt
        if self.trace:
            label = f"sql/{source.path}.sql" if isinstance(source, Step) else "oidsql/engine/database.py"
            self.trace(f"-- {label}\n{statement}\n;\n")
        with _translated_errors():
            return self._fetch(statement)

    def _fetch(self, statement: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(statement).fetchall()

    def values(self, query: Query) -> list[tuple[Any, ...]]:
        return self._execute(str(query), query)

    def rows(self, query: Query) -> list[Row]:
        rows = self.values(query)
        names = [column[0] for column in self.connection.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def row(self, query: Query) -> Row:
        return self.rows(query)[0]

    def columns(self, query: Query) -> dict[str, str]:
        """The names and types that a query yields."""
        return {row[0]: row[1] for row in self._execute(f"describe {query}", query)}

    def without_nan(self, relation: str, names: Collection[str] | None = None) -> dict[str, str]:
        """For each of these columns that can hold NaN, at any depth, its SQL with null in that place."""
        with self._relation(f"from {relation}") as rows:
            cleaned = {
                name: _nan_as_null(identifier(name), kind) for name, kind in zip(rows.columns, rows.types, strict=True)
            }
        return {name: sql for name, sql in cleaned.items() if sql and (names is None or name in names)}

    def is_volatile(self, expression: str, tables: Mapping[str, Mapping[str, str]]) -> bool:
        """Whether it calls a function such as `random`, which DuckDB refuses inside `try`."""
        try:
            self.columns(expression_over(f"try({expression})", tables))
        except QueryError as error:
            return "volatile" in str(error)
        return False

    def extent(self, relation: str, key: str) -> tuple[int, int, int]:
        """The lowest and highest value of a whole-number column, and the number of rows."""
        query = f"select coalesce(min({key}), 0), coalesce(max({key}), 0), count(*) from {relation}"
        first, last, rows = self._execute(query)[0]
        return first, last, rows

    def digest(self, relation: str) -> object:
        """Equal for two relations with the same rows, in whatever order."""
        return self._execute(f"select count(*), sum(hash(given)) from {relation} as given")

    def statements(self, text: str) -> list[tuple[str, set[str]]]:
        """Each statement, with the names or numbers of the parameters that need a value."""
        with _translated_errors():
            found = self.connection.extract_statements(without_last_semicolon(text))
        return [(one.query, set() if one.type.name == "PREPARE" else set(one.named_parameters)) for one in found]

    def _last_of(self, query: Bound) -> duckdb.DuckDBPyRelation:
        """DuckDB binds values to one statement at a time."""
        *earlier, (last, params) = zip(query.statements, query.values, strict=True)
        try:
            for statement, values in earlier:
                self.connection.execute(statement, values)
            return self.connection.sql(last, params=params)
        except duckdb.NotImplementedException as error:
            if "python value" not in str(error):
                raise
            raise OidsqlError(
                f"A parameter has no SQL type: {error}\nGive text, a number or a list, and a data frame in tables=."
            ) from None

    @contextmanager
    def _relation(self, query: Query | Bound) -> Iterator[duckdb.DuckDBPyRelation]:
        """The unread result of the last statement."""
        with _translated_errors():
            if isinstance(query, Bound):
                relation = self._last_of(query)
            else:
                relation = self.connection.sql(without_last_semicolon(str(query)))
            if relation is None:
                raise QueryError("The query is empty.")
            yield relation

    def arrow(self, query: Query | Bound) -> pa.Table:
        if self.trace and isinstance(query, Step):
            self.trace(f"-- sql/{query.path}.sql\n{query}\n;\n")
        with self._relation(query) as relation:
            return relation.to_arrow_table()

    def head(self, query: Query | Bound, most: int) -> tuple[list[str], list[tuple[Any, ...]]]:
        """The names of the columns, and the first rows."""
        with self._relation(query) as relation:
            # Python needs another package to hold a time zone.
            zoned = (
                f"#{place}" + "::varchar" * ("TIME ZONE" in str(kind)) for place, kind in enumerate(relation.types, 1)
            )
            return relation.columns, relation.limit(most).project(", ".join(zoned)).fetchall()

    def export(self, query: Query | Bound, file_format: str, path: Path) -> None:
        """Write the rows for another program, as "csv", "json" or "parquet"."""
        with self._relation(query) as relation:
            self.connection.register("exported", relation)
            self.values(
                Export(list(zip(relation.columns, map(str, relation.types), strict=True)), file_format, str(path))
            )

    def write_csv(self, query: Query, path: Path) -> None:
        """Write the rows exactly as they are."""
        self._execute(f"copy ({query}) to {literal(str(path))} (format csv, use_tmp_file false)", query)

    @contextmanager
    def attached(self, path: Path) -> Iterator[str]:
        """A new database file under the name yielded, in a format that DuckDB reads from 1.4 on."""
        name = self.unique("attached")
        self._execute(f"attach {literal(str(path))} as {name} (type duckdb, storage_version 'v1.4.0')")
        try:
            yield name
        finally:
            self._execute(f"detach {name}")

    def describe(self, table: str, description: str, meanings: Mapping[str, str]) -> None:
        """Say what a table and its columns mean."""
        columns = (
            f"comment on column {table}.{identifier(name)} is {literal(text)}" for name, text in meanings.items()
        )
        self._execute("; ".join([f"comment on table {table} is {literal(description)}", *columns]))

    def unique(self, name: str) -> str:
        """A table's name that no sibling has used."""
        return f"{name}_{next(self._numbers)}"

    def register(self, table: object) -> str:
        """Make an Arrow table or stream visible to SQL, under the name returned."""
        name = self.unique("arrow")
        with _translated_errors():
            self.connection.register(name, table)
        return name

    def has(self, name: str) -> bool:
        """Whether a table or a view has this name, which is in lower case."""
        return bool(self._execute(f"from information_schema.tables where lower(table_name) = {literal(name)}"))

    @contextmanager
    def lent(self, name: str, rows: object) -> Iterator[None]:
        """Show an Arrow table, or a step's rows, under this name for a while."""
        with _translated_errors():
            self.connection.register(name, self.connection.sql(str(rows)) if isinstance(rows, Step) else rows)
        try:
            yield
        finally:
            with _translated_errors():
                self.connection.unregister(name)

    def add_function(self, name: str, function: Callable[..., Any], parameters: list[str], result: str) -> None:
        """A function of Arrow arrays, for this connection and its siblings."""
        if name not in self._functions:
            self._functions.add(name)
            types: list[Any] = [duckdb.sqltype(parameter) for parameter in parameters]
            options: Any = {"type": "arrow", "null_handling": "special", "side_effects": True}
            self.connection.create_function(name, function, types, duckdb.sqltype(result), **options)

    def table(self, name: str, query: Query, *, shared: bool = False) -> int:
        """Keep a query's rows in memory, and count them. Only if `shared` do siblings see them."""
        return int(self._execute(f"create or replace {'temp ' * (not shared)}table {name} as\n{query}", query)[0][0])

    def append(self, name: str, query: Query) -> None:
        self._execute(f"insert into {name} by name\n{query}", query)

    def drop(self, name: str) -> None:
        self._execute(f"drop table if exists {name}")

    def view(self, name: str, query: Query, *, shared: bool = False) -> None:
        text = str(query)
        self._execute(f"create or replace {'temp ' * (not shared)}view {identifier(name)} as\n{text}", query)
        if shared:
            self.shared_views[name] = text

    def macro(self, signature: str, query: Query) -> None:
        self._execute(f"create or replace macro {signature} as table\n{query}", query)

    def copy(self, query: Query, path: Path, split_by: str = "") -> int:
        """Write a working file or, with `split_by`, a folder of them."""
        return int(self._execute(str(Copy(query, str(path), split_by)), query)[0][0])

    def store(self, name: str, query: Query, row_number: str = "", first_row: int = 1) -> int:
        """Keep a query's rows, in order, where every task can read them: in memory, or as Parquet when `on_disk`.

        With a `row_number`, they also get `file_row_number`, from 0. Only a filter on that lets a scan skip blocks.
        """
        if self.on_disk:
            rows = self.copy(query, path := self.folder / f"{name}.parquet")
            self.view(name, Scan([path], row_number, first_row), shared=True)
        elif row_number:
            rows = self.table(f"{name}_rows", query, shared=True)
            numbers = f"(rowid + {first_row})::integer as {row_number}, rowid as file_row_number"
            self.view(name, f"select {numbers}, * from {name}_rows", shared=True)
        else:
            rows = self.table(name, query, shared=True)
        return rows

    def _track_progress(self, *, is_wanted: bool) -> None:
        """DuckDB never prints it. In Jupyter without ipywidgets it has no bar, and refuses these settings."""
        quietly = "true; set enable_progress_bar_print = false; set progress_bar_time = 0"
        with suppress(duckdb.InvalidInputException):
            self.connection.execute(f"set enable_progress_bar = {quietly if is_wanted else 'false'}")

    def watch(self) -> Callable[[], float]:
        """A function that gives, from another thread, the share of the running statement that is done."""
        self._track_progress(is_wanted=True)
        return lambda: max(self.connection.query_progress(), 0) / 100

    def cancel(self) -> None:
        """Stop this connection's work, from another thread."""
        self.is_cancelled = True
        with suppress(duckdb.Error):  # It may have just closed.
            self.connection.interrupt()

    def close(self) -> None:
        self.connection.close()
