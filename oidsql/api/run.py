"""A finished evaluation, and everything that can be asked of it."""

from __future__ import annotations

import inspect
import logging
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oidsql.api.answer import Answer
from oidsql.api.displays import Chart, Gallery, Plotting, Showing
from oidsql.api.keywords import in_turn, parameters_of, takes, turn
from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query
from oidsql.engine.system import system_errors
from oidsql.engine.workspace import Workspace
from oidsql.model.errors import GateFailed, OidsqlError
from oidsql.model.options import Resources, Several, several
from oidsql.model.results import Results, Row
from oidsql.questions import QUESTIONS
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session
from oidsql.questions.slice import Slice
from oidsql.scoring.declarations import stored_results
from oidsql.store.commit import copy_folder
from oidsql.store.folder import Folder

if TYPE_CHECKING:
    import pyarrow as pa

    from oidsql.api.working import Evaluation
    from oidsql.questions.runs.together import Together


class Run:
    """Made by `oidsql.evaluate` or `oidsql.open`. Tables come back as Arrow; undefined figures are None."""

    def __init__(self, source: Folder | Evaluation, resources: Resources, class_rows: list[Row] | None = None) -> None:
        self.resources = resources
        self._folder = source if isinstance(source, Folder) else None
        self._evaluation = None if isinstance(source, Folder) else source
        self._session: Session | None = None
        self._is_closed, self._process, self._lock = False, os.getpid(), threading.RLock()
        if isinstance(source, Folder):
            self._results, self._class_rows = stored_results(source) if source.is_run else None, class_rows
            warnings = source.manifest.warnings
        else:
            self._results, self._class_rows, warnings = source.results, source.class_rows, source.results.warnings
        found = self._results
        #: The protocol's name, or None for a dataset.
        self.protocol = found.protocol.name if found else None
        self.options = dict(found.options) if found else {}
        self.summary = dict(found.summary) if found else {}
        self.counts = dict(found.counts) if found else {}
        self.warnings = list(warnings)
        #: The folder that holds the run, if it has one.
        self.path = self._folder.path if self._folder else None

    @property
    def results(self) -> Results:
        return self._results or self.tables().results

    @property
    def headline_name(self) -> str:
        return self.results.headline_name

    @property
    def headline(self) -> float | None:
        return self.results.headline

    @property
    def is_subset(self) -> bool:
        return bool(self._results and self._results.is_subset)

    @property
    def stored_rows(self) -> dict[str, int]:
        """The number of rows in each file of its folder."""
        return {name: file.rows for name, file in self._folder.manifest.files.items()} if self._folder else {}

    def locks(self) -> list[Any]:
        if self._process != os.getpid():
            # DuckDB's threads do not survive a fork, so a child opens the folder anew, if the folder is all there is.
            self._need_only_folder("a forked process cannot query", self._folder)
            self._process, self._lock, self._session, self._evaluation = os.getpid(), threading.RLock(), None, None
        return [self._lock]

    def _need_only_folder(self, what: str, folder: object) -> None:
        if folder is None or (self._session and self._session.joins):
            raise OidsqlError(
                f"This run holds tables in the memory of the process that made it, which {what}.\n"
                "Store it first, with out= or save(). Then call oidsql.open(), and join_images(), in the other process."
            )

    def _need_open(self) -> None:
        if self._is_closed:
            raise OidsqlError("This run is closed. Ask before closing it, or store it with out= and open that.")

    @in_turn
    def tables(self) -> Session:
        """A run without a folder first writes one among its working files, so that every query has one source."""
        self._need_open()
        if self._folder is None:
            from oidsql.api.working import write_privately

            assert self._evaluation
            self._folder = write_privately(self._evaluation)
            self._evaluation.workspace.db.close()
        self._session = self._session or Session(self._folder, self.resources)
        return self._session

    @property
    @in_turn
    def class_rows(self) -> list[Row]:
        if self._class_rows is None:
            self._class_rows = self.tables().rows(AllRows("class_metrics"))
        return self._class_rows

    @property
    @in_turn
    def per_class(self) -> pa.Table:
        """The `class_metrics` view. It needs none of the full tables."""
        self._need_open()
        if self._evaluation and self._folder is None:
            return self._evaluation.workspace.db.arrow(AllRows("result_class_metrics", ["class_key"], ["class_key"]))
        return self.tables().arrow(AllRows("class_metrics"))

    def to_dict(self) -> dict[str, Any]:
        """What `oidsql evaluate --format json` prints."""
        rows = self.class_rows if self.results.protocol.scoring.has_class_figures else []
        columns = {"per_class": "ap", "per_class_corloc": "corloc", "per_class_phrase": "phrase_ap"}
        by_class = {
            key: {row["label"]: row[name] for row in rows}
            for key, name in columns.items()
            if name == "ap" or (rows and name in rows[0])
        }
        facts = {"options": self.options, "is_subset": self.is_subset, "counts": self.counts}
        return {"protocol": self.protocol, "summary": self.summary, **by_class, **facts, "warnings": self.warnings}

    def to_log(self, prefix: str = "") -> dict[str, float]:
        """For an experiment logger: each defined figure, and each class's as in `AP/dog`."""
        rows = self.class_rows if self.results.protocol.scoring.has_class_figures else []
        times = Counter(row["name"] for row in rows)
        names = (row["name"] if times[row["name"]] == 1 else f"{row['name']} ({row['label']})" for row in rows)
        by_class = {
            f"{self.results.protocol.scoring.class_figure}/{name}": row["ap"]
            for name, row in zip(names, rows, strict=True)
        }
        return {prefix + name: value for name, value in (self.summary | by_class).items() if value is not None}

    def plain_figures(self) -> str:
        """Precision, recall and F1 over all classes, in words, for a detector without scores."""
        from oidsql.scoring.notices import plain_figures

        with Workspace(self.resources) as workspace:
            return plain_figures(workspace.db, self.counts)

    def figures_sql(self) -> str:
        """The query that ends a script of `show_sql`, and gives every figure."""
        from oidsql.scoring.figures import every_figure

        step = every_figure(self.results.protocol)
        return f"-- sql/{step.path}.sql\n{step};"

    def ask(self, question: Question) -> Answer:
        if question.other_run is None:
            return self._ask_alone(question)
        from oidsql.questions.runs.comparison import Pair

        other = as_run(question.other_run, self.resources)
        with turn(self, other):
            session = self.tables()
            rows = session.kept(question.step_between(Pair(session, other.tables())))
            return Answer(rows, session.workspace, partial(running, self, session), question.note(session))

    @in_turn
    def _ask_alone(self, question: Question) -> Answer:
        session, asked = self.tables(), self
        if self._results and (other := question.rematches_under(session)):
            from oidsql.api.working import evaluate_again

            asked = Run(evaluate_again(session.folder, other, self.resources), self.resources)
            session = asked.tables()
        rows = session.kept(question.step(session)) if question.is_gated else question.step(session)
        failures = question.gate(session, rows) if question.is_gated else []
        for message in question.warnings(rows):
            logging.getLogger("oidsql").warning(message)
        note, supplied = question.note(session), question.supplied(session.db)
        return Answer(rows, session.workspace, partial(running, asked, session), note, failures, supplied)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., pa.Table]:
            """Each of `QUESTIONS` is a method, such as `slice`, `sql` or `errors`."""

    def failures(self, min_ap: float, *where_and_by: Any, **selection: Any) -> list[str]:
        """A sentence for each row of `slice`, which takes the other arguments, whose `ap` is below `min_ap`."""
        return self.ask(Slice(*where_and_by, **selection).replace(min_ap=min_ap)).failures

    def passes(self, min_ap: float, *where_and_by: Any, **selection: Any) -> bool:
        """Whether there are no `failures`."""
        return not self.failures(min_ap, *where_and_by, **selection)

    @in_turn
    def read_beside(self, images: Any, query_file: str | Path | None, encoding: Several) -> str | None:
        """Join a table of images, and read a file of SQL, where either is given. The encodings serve both."""
        from oidsql.formats.reading.files import Files
        from oidsql.questions.runs.late_images import join_images

        files = Files(self.tables().scratch, several(encoding))
        if images is not None:
            join_images(self.tables(), images, files)
        text = None if query_file is None else files.text(Path(query_file))
        files.check_encodings_used()
        return text

    def join_images(self, images: Any, *, encoding: Several = ()) -> Run:
        """Add a table of attributes, keyed by image id, to the `images` view and to slices, not to the folder."""
        self.read_beside(images, None, encoding)
        return self

    @in_turn
    def report(
        self,
        path: str | Path,
        *,
        config: str | Path | None = None,
        image_folder: str | Path | None = None,
        images: Any = None,
        encoding: Several = (),
        progress: bool = True,
    ) -> Path:
        """Write one offline HTML file, or a Markdown summary if the name ends in `.md`."""
        from oidsql.report.write import Asked, configure, write_run

        settings = configure([self.tables()], config, images, encoding)
        return write_run(self.tables(), Path(path), settings, Asked(images is not None, image_folder, progress))

    @in_turn
    def markdown(self) -> str:
        """A short summary, for a pull request."""
        from oidsql.report.config import Config
        from oidsql.report.write import Asked, run_page

        return run_page(self.tables(), Config(), Asked(), is_short=True)

    @in_turn
    @takes(Showing)
    def show(self, query: str, **options: Any) -> Gallery:
        """Pictures of a query's rows, by their detection_id, box_id, object_id or image_id."""
        return Gallery(self.tables(), query, Showing(**options))

    @in_turn
    @takes(Plotting)
    def plot(self, kind: str, **options: Any) -> Chart:
        """The precision-recall "curves", the confusion "matrix" or the "calibration"."""
        return Chart(self.tables(), kind, Plotting(**options))

    @in_turn
    def export(self, path: str | Path) -> Path:
        """Write the documented views as the tables of a DuckDB file."""
        from oidsql.api.exports import write_database

        write_database(self.tables(), Path(path))
        return Path(path)

    @in_turn
    def write_metrics_csv(self, path: str | Path, *, display_names: bool = False) -> Path:
        """Write the figures as TensorFlow's scripts do."""
        from oidsql.api.exports import write_metrics_csv

        write_metrics_csv(self.results, self.class_rows, Path(path), "name" if display_names else "label")
        return Path(path)

    @in_turn
    def write_submission(self, path: str | Path) -> Path:
        """Write the detections as a Kaggle submission."""
        from oidsql.api.exports import write_submission

        write_submission(self.tables(), Path(path))
        return Path(path)

    @in_turn
    def save(self, path: str | Path) -> Path:
        """Store the run as a folder, as `out` does."""
        copy_folder(self.tables().folder, Path(path))
        return Path(path)

    def close(self) -> None:
        """Free memory and working files now. The figures stay readable."""
        if self._process == os.getpid():  # After a fork they are the parent's.
            with self._lock:
                self._is_closed = True
                for holder in (self._session, self._evaluation.workspace if self._evaluation else None):
                    if holder:
                        holder.close()

    def __reduce__(self) -> tuple[Any, ...]:
        self._need_only_folder("cannot be sent to another", self.path)
        return Run, (self._folder, self.resources)

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self.protocol is None:
            return f"<Dataset {self.path}>"
        value = "undefined" if self.headline is None else f"{self.headline:.4f}"
        return f"<Run {self.protocol}{' (subset)' * self.is_subset}: {self.headline_name} {value}>"

    def _repr_html_(self) -> str | None:
        from oidsql.report.summaries import run_html

        return run_html(self._results, self.class_rows) if self._results else None


def as_run(given: Any, resources: Resources | None = None) -> Run:
    """A run, or the one in a folder."""
    if isinstance(given, Run):
        return given
    with system_errors():
        return Run(Folder(given).whole(), resources or Resources())


@contextmanager
def running(holder: object, session: Session | Together, query: Query) -> Iterator[str]:
    with turn(holder), session.prepared(query) as sql:
        yield sql


def _method(question: type[Question]) -> Callable[..., pa.Table]:
    def method(self: Run, *arguments: Any, **keywords: Any) -> pa.Table:
        answer = self.ask(question(*arguments, **keywords))
        if answer.failures:
            raise GateFailed("\n".join(answer.failures))
        return answer.to_arrow()

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    method.__signature__ = inspect.Signature([inspect.Parameter("self", kind), *parameters_of(question, kind)])  # type: ignore[attr-defined]
    method.__name__, method.__doc__ = question.method, question.__doc__
    return method


for _question in QUESTIONS:
    setattr(Run, _question.method, _method(_question))
