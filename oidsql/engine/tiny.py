"""A database for a few thousand rows, where starting DuckDB and planning take far longer than the rows do."""

from __future__ import annotations

import os
import weakref
from functools import cache, lru_cache
from itertools import count
from pathlib import Path
from typing import Any, cast

import duckdb

from oidsql.engine.database import Database
from oidsql.engine.templates import literal
from oidsql.model.options import Resources
from oidsql.model.reasons import REASONS

# Each of the others takes longer than it saves.
_OPTIMIZERS = ("unused_columns", "cte_inlining")
LONGEST_REMEMBERED = 30_000
_catalogs = count()


@cache
def _host(_process: int) -> Database:
    """One DuckDB for all of a process's tiny databases. It has no threads of its own, and nothing to spill."""
    host = Database(Path(), Resources(threads=1))
    spared = host.values(f"select string_agg(name, ',') from duckdb_optimizers() where name not in {_OPTIMIZERS}")
    host.values(f"set disabled_optimizers = {literal(spared[0][0])}; set temp_directory = ''")
    return host


@lru_cache(256)
def _parsed(statements: str) -> list[duckdb.Statement]:
    """Every epoch runs nearly the same ones."""
    return _host(os.getpid()).connection.cursor().extract_statements(statements)


def _detach(process: int, catalog: str) -> None:
    if process == os.getpid():
        _host(process).connection.cursor().execute(f"detach {catalog}")


class TinyDatabase(Database):
    """Its tables are in a catalog of their own. Functions would be shared, so it is not for masks."""

    def _connect(self, resources: Resources, input_bytes: float | None) -> None:
        host, self._catalog = _host(os.getpid()), f"tiny_{next(_catalogs)}"
        self.connection = host.connection.cursor()
        self.threads, self.memory, self.on_disk = 1, self._limits(resources.memory_limit)[1], False
        self.connection.execute(f"attach ':memory:' as {self._catalog}; use {self._catalog}")
        self._track_progress(is_wanted=False)
        self._detach: Any = weakref.finalize(self, _detach, os.getpid(), self._catalog)
        self._detach.atexit = False
        self._execute(f"create type reason as enum {REASONS!r}")

    def _fetch(self, statement: str) -> list[tuple[Any, ...]]:
        for parsed in _parsed(statement) if len(statement) < LONGEST_REMEMBERED else [statement]:
            self.connection.execute(parsed)
        return self.connection.fetchall()

    def sibling(self) -> Database:
        other = cast(TinyDatabase, super().sibling())
        other._detach = None
        other.connection.execute(f"use {self._catalog}")
        return other

    def close(self) -> None:
        super().close()
        if self._detach:
            self._detach()
