"""Several folders on one connection. Each has a schema for its own views, and the main schema stacks them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from oidsql.engine import syntax
from oidsql.engine.relations import AllRows, Scan
from oidsql.engine.step import Query, Step
from oidsql.engine.workspace import Workspace
from oidsql.model.errors import OidsqlError, QueryError
from oidsql.model.options import Resources
from oidsql.model.value import Value
from oidsql.questions.runs.catalog import CatalogEntry, public_views, view_named
from oidsql.questions.runs.session import DAMAGE, MISSING, Session
from oidsql.store.folder import Folder

# However many runs share the memory, a pass that is planned for less than this only costs time.
SMALLEST_SHARE = 25_000_000


class RunPart(Value, frozen=True):
    name: str
    schema: str
    # The new name of the user's own column `run`, if the view has one.
    renamed: str | None


class AcrossRuns(Step, frozen=True):
    template = "engine/across_runs"
    name: str
    parameters: Sequence[str]
    runs: Sequence[RunPart]


class InSchema(Step, frozen=True):
    template = "engine/in_schema"
    body: str
    home: str
    views: Sequence[str]


class Member(Session):
    """One of the runs. A query can read them all at once, so each plans for its share of the memory."""

    def __init__(self, folder: Folder, workspace: Workspace, runs: int) -> None:
        self.schema = workspace.db.unique("run")
        db = workspace.db.in_schema(self.schema)
        db.memory = max(db.memory // runs, SMALLEST_SHARE)
        super().__init__(folder, workspace.resources, (workspace, db))

    def _macro(self, signature: str, body: str, needed: Sequence[str]) -> None:
        views = [name for name in needed if not ((entry := view_named(name)) and entry.parameters)]
        self.db.macro(signature, InSchema(body, self.schema, views))

    def part(self, name: str, entry: CatalogEntry, computes: bool) -> RunPart:
        self._make(entry.name, computes)
        own = self.data.own_columns.union(*self.joins.values())
        may_clash = "run" in map(str.lower, own)
        columns = set(map(str.lower, self.db.columns(AllRows(entry.example)))) if may_clash else set()
        renamed = "run"
        while renamed in columns:
            renamed = f"source_{renamed}"
        return RunPart(name, self.schema, None if renamed == "run" else renamed)

    def take_joins(self, other: Session) -> None:
        """The tables of images that were joined to the same run on another connection."""
        for table, columns in other.joins.items():
            other.db.copy(AllRows(table), path := self.scratch.file(".parquet"))
            self.workspace.db.view(name := self.db.unique("joined_images"), Scan([path]), shared=True)
            self.join(name, columns)


class Together:
    def __init__(self, folders: Mapping[str, Folder], resources: Resources) -> None:
        self.workspace = Workspace(resources)
        self.db = self.workspace.db
        self.members = {name: Member(folder, self.workspace, len(folders)) for name, folder in folders.items()}

    def close(self) -> None:
        for member in self.members.values():
            member.db.close()
        self.workspace.close()

    def entries(self) -> list[CatalogEntry]:
        """The views and macros that every one of them can give."""
        members = self.members.values()
        return [
            entry for entry in public_views() if not entry.takes_relations and all(one.gives(entry) for one in members)
        ]

    def _make(self, entry: CatalogEntry, computes: bool) -> None:
        parts = [member.part(name, entry, computes) for name, member in self.members.items()]
        rows = AcrossRuns(entry.name, entry.parameter_names, parts)
        if entry.parameters:
            self.db.macro(entry.signature, rows)
        else:
            self.db.view(entry.name, rows, shared=True)

    def _check_unchanged(self) -> None:
        for member in self.members.values():
            member.folder.check_unchanged()

    @contextmanager
    def prepared(self, query: Query, *, computes: bool = True) -> Iterator[str]:
        """As a `Session` does."""
        self._check_unchanged()
        try:
            names = query.reads if isinstance(query, Step) else syntax.relations_named(self.db, query)
            for entry in self.entries():
                if names & {entry.name, syntax.EVERYTHING}:
                    self._make(entry, computes)
            yield str(query)
        except QueryError as error:
            raise self._explained(error) from None
        self._check_unchanged()

    def columns(self, query: Query) -> dict[str, str]:
        with self.prepared(query, computes=False) as sql:
            return self.db.columns(sql)

    def _explained(self, error: QueryError) -> OidsqlError:
        text, members = str(error), list(self.members.values())
        if missing := re.search(MISSING, text):
            entry = view_named(missing[1].lower())
            if entry and entry.takes_relations:
                return OidsqlError(
                    f"`{entry.name}` takes relations of one run, so it cannot be used across runs.\n"
                    "Ask each run alone, or use `oidsql rank` with --where or --by for a slice of each."
                )
            for member in members if entry and entry.needs_run else ():
                member.need_run(f"`{missing[1]}`")
                member.need_meaning(missing[1].lower())
            names = ", ".join(entry.name for entry in self.entries())
            return QueryError(f"There is no view, macro or function `{missing[1]}`. Across runs there are: {names}.")
        named = [one for one in members if any(str(one.folder.file(table)) in text for table in one.folder.tables)]
        if not named and re.search(DAMAGE, text):
            return OidsqlError(f"A file is damaged: {text.splitlines()[0]}\nFind its run with `oidsql verify`.")
        return (named or members)[0].explained(error)
