"""A folder, opened for queries on an in-memory connection. Views and macros are made when a query first names them."""

from __future__ import annotations

import copy
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from oidsql.analysis.catalog import catalog, relations_read
from oidsql.analysis.measure import Measure
from oidsql.database import Database, Resources, Row
from oidsql.errors import OidsqlError, QueryError
from oidsql.folder.manifest import Folder
from oidsql.options import rules_for
from oidsql.pipeline.ranking import Ranking
from oidsql.rules import Range, Rules
from oidsql.scratch import Scratch

if TYPE_CHECKING:
    import pyarrow as pa

_LISTS_EVERYTHING = re.compile(r"\b(show|duckdb_\w+|information_schema|sqlite_master|pg_catalog)\b", re.IGNORECASE)


def _parallel_lanes(rules: Rules, count: int) -> Ranking:
    """A ranking of `count` variants of one curve, each a lane."""
    return Ranking(replace(rules, thresholds=rules.thresholds[:1], ranges=(Range(""),) * count), range(count))


class Session:
    def __init__(self, folder: Folder, resources: Resources) -> None:
        self.folder, self.resources, self.data = folder.whole(), resources, folder.dataset
        if folder.is_run:
            self.rules = rules_for(folder.manifest["protocol"], folder.options)
        else:  # Only its units matter.
            self.rules = replace(rules_for(self.data.default_protocol, {}), needs_pixels=False, inclusive_pixels=False)
        self.scratch = Scratch(resources.temp_dir)
        self.db = Database(self.scratch.path, resources)
        self.db.context = {
            "rules": self.rules,
            "data": self.data,
            "is_run": folder.is_run,
            "summary": folder.manifest["summary"],
            "has_joined": False,
            "joined": [],
            "measure_for": partial(Measure, self.rules),
            "ranking_of": partial(_parallel_lanes, self.rules),
        }
        self._made: set[str] = set()
        self._making = threading.Lock()

    def close(self) -> None:
        self.db.close()
        self.scratch.close()

    def sibling(self) -> Session:
        """The same views on another connection, for another thread."""
        other = copy.copy(self)
        other.db = self.db.session()
        return other

    def need_run(self, what: str) -> None:
        if not self.folder.is_run:
            raise OidsqlError(
                f"{self.folder.path} is a dataset, not a run, so it has no {what}.\n"
                f"Evaluate it first: oidsql evaluate {self.folder.path} --out RUN"
            )

    def _make(self, name: str) -> None:
        if name in self._made:
            return
        if name.removeprefix("stored_") in self.folder.tables and name.startswith("stored_"):
            self.db.view(name, f"from {self.folder.scan(name.removeprefix('stored_'))}", shared=True)
        elif (entry := catalog().get(name)) and (self.folder.is_run or not entry.needs_run):
            query = self.db.sql(f"views/{name}")
            for needed in [*relations_read(query), *re.findall(r"'(\w+)'", entry.parameters or "")]:
                self._make(needed)
            if entry.parameters is None:
                self.db.view(name, query, shared=True)
            else:
                self.db.execute(f"create or replace macro {entry.signature} as table\n{query}")
        self._made.add(name)

    def remake(self) -> None:
        """Forget the views, after a change to what they are rendered from."""
        self._made.clear()

    def materialise(self, name: str) -> None:
        """Compute a view once, for several queries that read it."""
        with self.prepared(f"from {name}", is_ours=True):
            self.db.execute(f"create table if not exists {name}_rows as from {name}")
            self.db.view(name, f"from {name}_rows", shared=True)

    @contextmanager
    def prepared(self, query: str, *, is_ours: bool = False) -> Iterator[None]:
        """Makes what the query names, and explains a failure of it."""
        self.folder.check_unchanged()
        if is_ours:
            names = relations_read(query)
        elif _LISTS_EVERYTHING.search(query):
            names = [name for name, entry in catalog().items() if not entry.is_internal]
        else:
            names = re.findall(r"\w+", re.sub(r"(?m)^\s*--.*", "", query.lower()))
        try:
            with self._making:
                for name in names:
                    self._make(name)
            yield
        except QueryError as error:
            raise self._explained(error) from None
        self.folder.check_unchanged()

    def _explained(self, error: QueryError) -> OidsqlError:
        text = str(error)
        is_stored = any(str(self.folder.file(table)) in text for table in self.folder.tables)
        if (is_stored and "LINE" not in text.split(".parquet")[0]) or re.search(
            "TProtocolException|[Ss]nappy decompression", text
        ):
            return self.folder.damaged(text.splitlines()[0])
        if missing := re.search(r'(?:Table|Function) with name "?(\w+)"? does not exist', text):
            if missing[1] in catalog() or missing[1].startswith("stored_"):
                self.need_run(f"`{missing[1].removeprefix('stored_')}`")
            names = ", ".join(entry.name for entry in catalog().values() if not entry.is_internal)
            return QueryError(f"There is no view, macro or function `{missing[1]}`. The views and macros are: {names}.")
        return error

    def arrow(self, query: str, *, is_ours: bool = False) -> pa.Table:
        with self.prepared(query, is_ours=is_ours):
            return self.db.arrow(query)

    def fetch(self, query: str, *, is_ours: bool = False) -> list[Row]:
        with self.prepared(query, is_ours=is_ours):
            return self.db.fetch(query)

    def columns(self, query: str) -> dict[str, str]:
        with self.prepared(query):
            return self.db.columns(query)
