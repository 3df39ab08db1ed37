"""A folder, opened for queries on an in-memory connection. Views and macros are made when a query first names them."""

from __future__ import annotations

import copy
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from oidsql.engine import syntax
from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows, Scan
from oidsql.engine.step import Query, Step
from oidsql.engine.workspace import Workspace
from oidsql.geometry.box import Box
from oidsql.model.errors import OidsqlError, QueryError
from oidsql.model.options import Resources
from oidsql.model.protocol import Protocol
from oidsql.model.results import Results, Row
from oidsql.questions.runs.catalog import CatalogEntry, public_views, view_named
from oidsql.questions.runs.passes import BYTES_PER_DETECTION, Passes, remove
from oidsql.questions.runs.views import OtherRows, RowAccounts, StoredColumns, View, definition
from oidsql.scoring.declarations import stored_protocol, stored_results
from oidsql.store.folder import Folder

if TYPE_CHECKING:
    import pyarrow as pa

Result = TypeVar("Result")
# How DuckDB words a damaged file, and a name that it does not know.
DAMAGE = "TProtocolException|[Ss]nappy decompression"
MISSING = r'(?:Table|Function) with name "?(\w+)"? does not exist'


def _read_by(step: Step, text: str) -> set[str]:
    """Of all that a step can read, what this rendering of it does."""
    code = re.sub(r"(?m)^--.*", "", text)
    return {name for name in step.reads if name in code}


def _as_written(protocol: Protocol) -> Protocol:
    """A dataset's shapes are shown in their own units."""
    geometry = protocol.geometry
    return protocol.replace(geometry=type(geometry)() if geometry.measures_itself else Box())


class Session:
    def __init__(self, folder: Folder, resources: Resources, shared: tuple[Workspace, Database] | None = None) -> None:
        """With `shared`, it works in that workspace, on that connection."""
        self.folder, self.data = folder.whole(), folder.dataset
        # Of a dataset's protocol, only the geometry is used.
        self.protocol = stored_results(folder).protocol if folder.is_run else _as_written(stored_protocol(folder))
        self.workspace = shared[0] if shared else Workspace(resources)
        self.db, self.scratch = shared[1] if shared else self.workspace.db, self.workspace.scratch
        self.passes = Passes(folder, self.db, self.scratch)
        # The tables of image attributes that were joined to the run, each with its columns.
        self.joins: dict[str, list[str]] = {}
        # Each relation that was made, and whether what it reads in passes was computed too.
        self._made: dict[str, bool] = {}
        self._materialised: set[str] = set()
        self._making = threading.RLock()
        self._remembered: dict[object, Any] = {}

    def close(self) -> None:
        self.workspace.close()

    def sibling(self) -> Session:
        """The same views on another connection, for another thread."""
        other = copy.copy(self)
        other.db = self.db.sibling()
        return other

    @property
    def results(self) -> Results:
        self.need_run("figures")
        return stored_results(self.folder)

    def need_run(self, what: str) -> None:
        if not self.folder.is_run:
            raise OidsqlError(
                f"{self.folder.path} is a dataset, not a run, so it has no {what}.\n"
                f"Evaluate it first: oidsql evaluate {self.folder.path} --out RUN"
            )

    @property
    def parallel_queries(self) -> int:
        """How many of the heaviest queries fit in memory at once."""
        room = self.db.memory // (self.data.detections.rows * BYTES_PER_DETECTION * 4 + 1)
        return int(max(1, min(self.db.threads, 4, room)))

    @property
    def most_groups(self) -> int:
        return self.folder.manifest.counts["boxes"] * len(self.protocol.matching.ranges) + self.data.images.rows

    def gives(self, entry: CatalogEntry) -> bool:
        return (self.folder.is_run or not entry.needs_run) and not entry.meaningless_under(self.protocol)

    def has(self, name: str) -> bool:
        return (entry := view_named(name)) is not None and self.gives(entry)

    def need_meaning(self, name: str) -> None:
        if self.folder.is_run and (entry := view_named(name)) and (why := entry.meaningless_under(self.protocol)):
            raise OidsqlError(
                f"`{name}` has no meaning for this run, since {why}.\n"
                "To see where its figure goes, use losses, slice or find."
            )

    def definition(self, name: str) -> Step:
        self.need_meaning(name)
        folder, is_large = self.folder, self.passes.is_large
        return definition(
            View(name, self.protocol, self.data, folder.is_run, folder.manifest.summary, self.joins, is_large)
        )

    def join(self, table: str, columns: list[str]) -> None:
        self.joins[table] = columns
        self._made.clear()
        self._materialised.clear()

    def _stored(self, table: str, *, is_wide: bool) -> StoredColumns:
        """Only `wide_*` has the user's columns, whose names could otherwise shadow those in our own queries."""
        rows = self.folder.scan(table)
        if table not in ("objects", "detections", "images", "classes"):
            return StoredColumns(rows, (), {})
        hidden = () if is_wide or table == "objects" else self.data.table(table).attributes
        shown = [name for name in self.data.shown_columns(table) if name not in hidden]
        return StoredColumns(rows, hidden, self.db.without_nan(rows, shown) if shown else {})

    def _make(self, name: str, computes: bool) -> None:
        if name in self._made and self._made[name] >= computes:
            return
        layer, _, table = name.partition("_")
        is_final = True
        if layer in ("stored", "wide") and table in self.folder.tables:
            self.db.view(name, self._stored(table, is_wide=layer == "wide"), shared=True)
        elif (entry := view_named(name)) and (self.folder.is_run or not entry.needs_run):
            step = self.definition(name)
            text, is_split = str(step), entry.parameters is None and self.passes.splits(step)
            needed = sorted(_read_by(step, text + entry.signature) - {name})
            for other in needed:
                self._make(other, computes)
            is_final = (computes or not is_split) and all(self._made[other] for other in needed)
            if entry.parameters:
                self._macro(entry.signature, text, needed)
            else:
                self.db.view(name, self.passes.in_files(self.db, step) if computes and is_split else text, shared=True)
        self._made[name] = is_final

    def _macro(self, signature: str, body: str, needed: Sequence[str]) -> None:
        self.db.macro(signature, body)

    def materialise(self, name: str) -> None:
        """Compute a view once, for several queries that read it."""
        if name not in self._materialised and not self.passes.splits(self.definition(name)):  # That leaves files too.
            self.db.view(name, self.spooled(AllRows(name)), shared=True)
            self._materialised.add(name)

    @contextmanager
    def prepared(self, query: Query, *, computes: bool = True) -> Iterator[str]:
        """Makes what the query reads, yields the SQL to run, and explains a failure of it."""
        self.folder.check_unchanged()
        written: list[Path] = []
        try:
            text = str(query)
            if isinstance(query, Step):
                names = _read_by(query, text)
            elif syntax.EVERYTHING in (names := syntax.relations_named(self.db, text)):
                names |= {entry.name for entry in public_views() if self.gives(entry)}
            with self._making:
                for name in sorted(names):
                    self._make(name, computes)
            fitted = self.passes.fitted(self.db, query, written) if computes and isinstance(query, Step) else query
            yield text if fitted == query else str(fitted)
        except QueryError as error:
            raise self.explained(error) from None
        finally:
            remove(written)
        self.folder.check_unchanged()

    def explained(self, error: QueryError) -> OidsqlError:
        text = str(error)
        is_stored = any(str(self.folder.file(table)) in text for table in self.folder.tables)
        if (is_stored and "LINE" not in text.split(".parquet")[0]) or re.search(DAMAGE, text):
            return self.folder.damaged(text.splitlines()[0])
        if missing := re.search(MISSING, text):
            if view_named(missing[1]) or missing[1].startswith("stored_"):
                self.need_run(f"`{missing[1].removeprefix('stored_')}`")
            names = ", ".join(entry.name for entry in public_views())
            return QueryError(f"There is no view, macro or function `{missing[1]}`. The views and macros are: {names}.")
        # A bad value is found only as the query runs, deep inside SQL that the user did not write.
        is_deep = text.startswith(("Conversion Error", "Invalid Input"))
        return QueryError(text.partition("\n\nLINE")[0]) if is_deep else error

    def kept(self, query: Query) -> AllRows:
        """A step that gives the same rows again without computing them."""
        with self.prepared(query) as sql:
            self.db.table(name := self.db.unique("kept_rows"), sql, shared=True)
        return AllRows(name)

    def spooled(self, query: Query) -> Step:
        """As `kept`, for as many rows as the run has. Those of a large run go to a file."""
        if not self.passes.is_large:
            return self.kept(query)
        with self.prepared(query) as sql:
            self.db.copy(sql, path := self.scratch.file(".parquet"))
        return Scan([path])

    def taken_from(self, other: Session, query: Query, keys: Sequence[str] = ()) -> OtherRows:
        """The rows of a query on another run of the same ground truth. `keys` are its columns of images and classes."""
        with other.prepared(query) as sql:
            other.db.copy(sql, path := self.scratch.file(".parquet"))
        return OtherRows(path, other.folder.relations, keys)

    def drop(self, steps: Iterable[Step]) -> None:
        """Free what `kept`, `spooled` or `taken_from` gave."""
        for step in steps:
            if isinstance(step, OtherRows | Scan):
                remove(step.paths if isinstance(step, Scan) else [step.file])
            elif isinstance(step, AllRows):
                self.db.drop(step.relation)

    def remembered(self, find: Callable[[Session], Result]) -> Result:
        """A fact of the folder, which is found only once."""
        with self._making:
            if find not in self._remembered:
                self._remembered[find] = find(self)
        found: Result = self._remembered[find]
        return found

    def arrow(self, query: Query) -> pa.Table:
        with self.prepared(query) as sql:
            return self.db.arrow(sql)

    def rows(self, query: Query) -> list[Row]:
        with self.prepared(query) as sql:
            return self.db.rows(sql)

    def columns(self, query: Query) -> dict[str, str]:
        with self.prepared(query, computes=False) as sql:
            return self.db.columns(sql)


def on_each(sessions: Sequence[Session], work: Callable[[Session], Result]) -> list[Result]:
    """Two at a time, where memory allows. A run that is named twice is asked once."""
    distinct = list(dict.fromkeys(sessions))
    with ThreadPoolExecutor(min(sessions[0].parallel_queries, 2)) as pool:
        found = dict(zip(distinct, pool.map(work, distinct), strict=True))
    return [found[session] for session in sessions]


@contextmanager
def sharing(sessions: Sequence[Session], figure: str | None = None) -> Iterator[None]:
    """Questions in the block account for the figure of each whole run once."""
    with ExitStack() as stack:
        for session in sessions:
            stack.enter_context(session.passes.sharing(RowAccounts.of(session.protocol, session.data, figure)))
        yield
