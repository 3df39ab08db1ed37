"""Several runs, opened together for SQL."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oidsql.api.answer import Answer
from oidsql.api.keywords import in_turn, turn
from oidsql.api.names import named
from oidsql.api.run import Run, running
from oidsql.engine.supplied import Parameters
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Resources, Several, several
from oidsql.questions.runs.together import Together
from oidsql.questions.sql import Sql
from oidsql.store.folder import Folder

if TYPE_CHECKING:
    import pyarrow as pa


def _folder(run: object) -> Folder:
    if isinstance(run, Run):
        return run.tables().folder
    if not isinstance(run, str | os.PathLike):
        raise OidsqlError(f"A {type(run).__name__} is no run. Give each as a folder's path or a Run.")
    return Folder(Path(run)).whole()


class Runs:
    """Made by `oidsql.open` from several runs. Each view has the rows of them all, and a first column `run`."""

    def __init__(
        self, given: Iterable[Run | str | Path] | Mapping[str, Run | str | Path], resources: Resources
    ) -> None:
        # A run without a folder keeps its working files only as long as something holds it.
        self._given = named(given)
        if not self._given:
            raise OidsqlError("There is no run to open. Name one or more.")
        #: The values of the column `run`, in the order given.
        self.names = list(self._given)
        self._is_closed, self._process, self._lock = False, os.getpid(), threading.RLock()
        self._together = Together({name: _folder(run) for name, run in self._given.items()}, resources)
        for name, run in self._given.items():
            if isinstance(run, Run):
                with turn(run):
                    self._together.members[name].take_joins(run.tables())

    def locks(self) -> list[Any]:
        if self._process != os.getpid():
            raise OidsqlError("These runs were opened before the process forked. Open them again in this one.")
        if self._is_closed:
            raise OidsqlError("These runs are closed. Ask before closing them, or open them again.")
        return [self._lock]

    @property
    def subsets(self) -> list[str]:
        """The names of those that were evaluated on a subset of the images."""
        members = self._together.members
        return [name for name, member in members.items() if member.folder.is_run and member.results.is_subset]

    @in_turn
    def ask(self, question: Sql) -> Answer:
        together = self._together
        supplied, rows = question.supplied(together.db), question.step_across(together)
        return Answer(rows, together.workspace, partial(running, self, together), supplied=supplied)

    def sql(
        self, query: str | None = None, params: Parameters | None = None, tables: Mapping[str, Any] | None = None
    ) -> pa.Table:
        """Run SQL over the views and macros of all the runs. Without a query, list them."""
        return self.ask(Sql(query, params, tables)).to_arrow()

    @in_turn
    def read_beside(self, images: Any, query_file: str | Path | None, encoding: Several) -> str | None:
        """As on a `Run`."""
        from oidsql.formats.reading.files import Files
        from oidsql.questions.runs.late_images import join_to_each

        together = self._together
        files = Files(together.workspace.scratch, several(encoding))
        if images is not None:
            join_to_each(together.db, list(together.members.values()), images, files)
        text = None if query_file is None else files.text(Path(query_file))
        files.check_encodings_used()
        return text

    def join_images(self, images: Any, *, encoding: Several = ()) -> Runs:
        """Add a table of attributes, keyed by image id, to `images`. A `Run` that was given is not changed."""
        self.read_beside(images, None, encoding)
        return self

    def close(self) -> None:
        """Free memory and working files now. A `Run` that was given stays open."""
        if self._process == os.getpid():  # After a fork they are the parent's.
            with self._lock:
                self._is_closed = True
                self._together.close()

    def __reduce__(self) -> tuple[Any, ...]:
        raise OidsqlError("Runs that were opened together cannot be sent to another process. Open them there.")

    def __enter__(self) -> Runs:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Runs {', '.join(self.names)}>"
