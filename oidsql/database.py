"""The one place that runs SQL."""

from __future__ import annotations

import copy
import os
import re
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from oidsql import reasons
from oidsql.errors import OidsqlError, QueryError, disk_full
from oidsql.templates import identifier, render

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]
UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
SMALLEST_MEMORY_LIMIT = 100_000_000
# DuckDB's own default is 80% of the machine's memory; ours leaves half of it to other programs.
DEFAULT_SHARE = 0.5 / 0.8


@dataclass(frozen=True)
class Resources:
    """What a command may use. None of it changes a result."""

    threads: int | None = None
    memory_limit: str | int | None = None
    scheduler: str | None = None
    temp_dir: str | Path | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= 1024:
            raise OidsqlError(f"--threads is {self.threads}, but must be from 1 to 1024.")
        if self.memory_limit is not None and parse_size(self.memory_limit) < SMALLEST_MEMORY_LIMIT:
            raise OidsqlError(f"--memory-limit is {self.memory_limit}, but must be at least 100MB.")


def parse_size(size: str | int) -> int:
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([kmgt]?)(i?)(?:b|bytes)?\s*", str(size).lower())
    if not found:
        raise OidsqlError(f"--memory-limit is {size!r}. Write a size such as 400MB or 3GB.")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** UNITS[found[2]])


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
    """An in-memory DuckDB, the folder it may spill into, and the values that its templates see."""

    def __init__(self, folder: Path, resources: Resources, trace: Callable[[str], object] | None = None) -> None:
        self.folder = folder
        self.context: dict[str, Any] = {}
        self.trace = trace
        self.on_disk = False
        self.is_cancelled = False
        self.functions: set[str] = set()
        # What another process must run to see the same stored tables.
        self.shared_views: dict[str, str] = {}
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "enable_external_file_cache": False,
                "temp_directory": str(folder / f"spill-{os.getpid()}-{id(self)}"),
                **({"threads": resources.threads} if resources.threads else {}),
            }
        )
        _connections.add(self)
        settings = self.connection.execute("select current_setting('threads'), current_setting('memory_limit')")
        self.threads, default_memory = settings.fetchall()[0]
        self.memory = parse_size(resources.memory_limit or int(parse_size(default_memory) * DEFAULT_SHARE))
        self.connection.execute(f"set memory_limit = '{self.memory}B'; set enable_progress_bar = false")
        self.execute(reasons.CREATE_TYPE)

    def keep_join_order(self) -> None:
        """Build each join's hash table from its right side. The planner cannot size a CSV scan, and guesses badly."""
        self.execute(
            "set disabled_optimizers = 'join_order,build_side_probe_side'; set global parquet_metadata_cache = true"
        )

    def session(self) -> Database:
        """Another connection to the same tables, with temporary tables of its own, for another thread."""
        other = copy.copy(self)
        other.connection = self.connection.cursor()
        other.context = dict(self.context)
        other.connection.execute("set enable_progress_bar = false")
        return other

    def sql(self, template: str, /, **context: object) -> str:
        return render(template, **self.context | context)

    def execute(self, statement: str) -> list[tuple[Any, ...]]:
        if self.is_cancelled:
            raise KeyboardInterrupt
        if self.trace:
            self.trace(f"{statement}\n;\n")
        with _translated_errors():
            return self.connection.execute(statement).fetchall()

    def fetch(self, query: str) -> list[Row]:
        rows = self.execute(query)
        names = [column[0] for column in self.connection.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def rows(self, template: str, /, **context: object) -> list[Row]:
        return self.fetch(self.sql(template, **context))

    def row(self, template: str, /, **context: object) -> Row:
        return self.rows(template, **context)[0]

    def columns(self, query: str) -> dict[str, str]:
        """The names and types that a query yields."""
        return {row[0]: row[1] for row in self.execute(f"describe {query}")}

    @contextmanager
    def relation(self, statements: str) -> Iterator[duckdb.DuckDBPyRelation | None]:
        """The unread result of the last statement, or None if it has none."""
        with _translated_errors():
            yield self.connection.sql(without_last_semicolon(statements))

    def arrow(self, statements: str) -> pa.Table:
        import pyarrow as pa

        with self.relation(statements) as relation:
            return pa.table({}) if relation is None else relation.to_arrow_table()

    def register(self, table: object) -> str:
        """Make an Arrow table or stream visible to SQL, under the name returned."""
        name = f"arrow_{id(table)}"
        with _translated_errors():
            self.connection.register(name, table)
        return name

    def build(self, template: str, name: str = "", /, **context: object) -> int:
        """Keep a template's rows as a table of this session, named after the file, and count them."""
        name = name or Path(template).name
        return int(self.execute(f"create or replace temp table {name} as\n{self.sql(template, **context)}")[0][0])

    def append(self, template: str, name: str, /, **context: object) -> None:
        self.execute(f"insert into {name}\n{self.sql(template, **context)}")

    def view(self, name: str, query: str, *, shared: bool = False) -> None:
        self.execute(f"create or replace {'' if shared else 'temp '}view {identifier(name)} as\n{query}")
        if shared:
            self.shared_views[name] = query

    def store(self, name: str, query: str, row_number: str = "", first_row: int = 1) -> int:
        """Keep a query's rows, in order, where every task can read them: in memory, or as Parquet when `on_disk`."""
        if self.on_disk:
            path = self.folder / f"{name}.parquet"
            stored = self.execute(render("store/copy", query=query, path=str(path), split_by=""))
            self.view(name, render("store/scan", paths=[path], row_number=row_number, first_row=first_row), shared=True)
        elif row_number:
            stored = self.execute(f"create or replace table {name}_rows as\n{query}")
            self.view(name, f"select (rowid + {first_row})::integer as {row_number}, * from {name}_rows", shared=True)
        else:
            stored = self.execute(f"create or replace table {name} as\n{query}")
        return int(stored[0][0])

    def watch(self) -> Callable[[], float]:
        """A function that gives, from another thread, the share of the running statement that is done."""
        self.connection.execute(
            "set enable_progress_bar = true; set enable_progress_bar_print = false; set progress_bar_time = 0"
        )
        return lambda: max(self.connection.query_progress(), 0) / 100

    def cancel(self) -> None:
        """Stop this connection's work, from another thread."""
        self.is_cancelled = True
        with suppress(duckdb.Error):  # It may have just closed.
            self.connection.interrupt()

    def close(self) -> None:
        self.connection.close()
