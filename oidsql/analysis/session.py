"""A folder, opened for queries on an in-memory connection. Views and macros are made when a query first names them."""

from __future__ import annotations

import copy
import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from oidsql import syntax
from oidsql.analysis.catalog import catalog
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

BYTES_PER_DETECTION, BYTES_PER_HIT = 150, 80
# The lanes of `sql/views/error_costs.sql`.
REPAIRS = 9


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
        # How many shares the detections must be taken in, for a step that holds them in memory.
        self.passes = math.ceil(self.data.detections.rows * BYTES_PER_DETECTION / self.db.memory)
        self.runs_passes = True
        # The tables of image attributes that were joined to the run, each with its columns.
        self.joins: dict[str, list[str]] = {}
        self.db.context = {
            "passes": self.passes,
            "rules": self.rules,
            "data": self.data,
            "is_run": folder.is_run,
            "summary": folder.manifest["summary"],
            "joins": self.joins,
            "measure_for": partial(Measure, self.rules),
            "ranking_of": partial(_parallel_lanes, self.rules),
        }
        self._made: set[str] = set()
        self._making = threading.RLock()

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
        layer, _, table = name.partition("_")
        if layer in ("stored", "wide") and table in self.folder.tables:
            # Only `wide_*` has the user's columns, whose names could otherwise shadow those in our own queries.
            own = self.data.shown_columns(table) if table in ("objects", "detections", "images", "classes") else []
            hidden = self.data.table(table).attributes if own and layer == "stored" and table != "objects" else []
            types = self.db.columns(f"from {self.folder.scan(table)}") if set(own) - set(hidden) else {}
            floats = [column for column in own if column not in hidden and types.get(column) in ("DOUBLE", "FLOAT")]
            query = self.db.sql("store/without_nan", rows=self.folder.scan(table), hidden=hidden, floats=floats)
            self.db.view(name, query, shared=True)
        elif (entry := catalog().get(name)) and (self.folder.is_run or not entry.needs_run):
            query = self._definition(name)
            # A macro also reads the relations that its parameters name by default.
            call = f"; from {entry.signature}" if entry.parameters else ""
            for needed in sorted(syntax.relations_named(self.db, query + "\n" + call) - {name}):
                self._make(needed)
            if entry.parameters is None:
                self.db.view(name, query, shared=True)
            else:
                self.db.execute(f"create or replace macro {entry.signature} as table\n{query}")
        self._made.add(name)

    def _definition(self, name: str) -> str:
        template = f"views/{name}"
        if name == "error_costs":
            return self.ranked(template, _parallel_lanes(self.rules, REPAIRS))
        if name == "typed_errors" and self.passes > 1 and self.runs_passes:
            return f"from {self._in_passes(template, 'image_pass', self.passes)}"
        return self.db.sql(template)

    def _in_passes(self, template: str, variable: str, passes: int, **context: object) -> str:
        """Run a template once for each share of its rows, into working files. Returns a relation of them all."""
        paths = [self.scratch.file(".parquet") for _ in range(passes)]
        for index, path in enumerate(paths):
            query = self.db.sql(template, **context, **{variable: (passes, index)})
            with self.prepared(query):
                self.db.execute(self.db.sql("store/copy", query=query, path=str(path), split_by=""))
        return f"({self.db.sql('store/scan', paths=paths, row_number='')})"

    def ranked(self, template: str, ranking: Ranking, **context: object) -> str:
        """The SQL of a template that computes AP. Lists of hits cannot spill, so many are ranked in passes."""
        hits = self.folder.manifest["counts"]["tp"] * len(ranking.tracks) * (2 if ranking.is_tagged else 1)
        passes = math.ceil(
            hits * (1 + ranking.width / 4) * BYTES_PER_HIT / (2 if ranking.resamples else 1) / self.db.memory
        )
        if passes > 1 and self.runs_passes:
            context["stored_curves"] = self._in_passes(template, "curve_pass", passes, **context)
        return self.db.sql(template, **context)

    @contextmanager
    def showing(self) -> Iterator[None]:
        """SQL that is built in here is for people to read: it is whole, and nothing is run to build it."""
        self.runs_passes = False
        try:
            yield
        finally:
            self.runs_passes = True

    @property
    def parallel_queries(self) -> int:
        """How many of the heaviest queries fit in memory at once."""
        room = self.db.memory // (self.data.detections.rows * BYTES_PER_DETECTION * 4 + 1)
        return int(max(1, min(self.db.threads, 4, room)))

    @property
    def most_groups(self) -> int:
        return int(self.folder.manifest["counts"]["boxes"]) * len(self.rules.ranges) + self.data.images.rows

    def remake(self) -> None:
        """Forget the views, after a change to what they are rendered from."""
        self._made.clear()

    def materialise(self, name: str) -> None:
        """Compute a view once, for several queries that read it."""
        with self.prepared(f"from {name}"):
            if self.passes <= 1:  # Otherwise it is in working files already.
                self.db.execute(f"create table if not exists {name}_rows as from {name}")
                self.db.view(name, f"from {name}_rows", shared=True)

    @contextmanager
    def prepared(self, query: str) -> Iterator[None]:
        """Makes what the query names, and explains a failure of it."""
        self.folder.check_unchanged()
        try:
            names = syntax.relations_named(self.db, query)
            if syntax.EVERYTHING in names:
                names |= {name for name, entry in catalog().items() if not entry.is_internal}
            with self._making:
                for name in sorted(names):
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
        # A value that cannot be converted is found only as the query runs, deep inside SQL that the user did not write.
        return (
            QueryError(text.partition("\n\nLINE")[0])
            if text.startswith(("Conversion Error", "Invalid Input"))
            else error
        )

    def kept(self, query: str) -> str:
        """A query that gives the same rows again without computing them."""
        return f"from {self.db.register(self.arrow(query))}"

    def arrow(self, query: str) -> pa.Table:
        with self.prepared(query):
            return self.db.arrow(query)

    def fetch(self, query: str) -> list[Row]:
        with self.prepared(query):
            return self.db.fetch(query)

    def columns(self, query: str) -> dict[str, str]:
        with self.prepared(query):
            return self.db.columns(query)
