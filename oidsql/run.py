"""A finished evaluation, and everything that can be asked of it."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from oidsql.analysis import gates, questions
from oidsql.analysis.measure import Resampling, figure_named
from oidsql.analysis.session import Session
from oidsql.analysis.slices import Selection, Slice
from oidsql.database import Resources, Row
from oidsql.errors import OidsqlError, system_errors
from oidsql.folder.manifest import Folder
from oidsql.options import rules_for
from oidsql.rules import Rules

if TYPE_CHECKING:
    import pyarrow as pa

    from oidsql.job import Job

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def exclusively(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A connection runs one query at a time, so threads take turns at the `locks` of the method's object."""

    @wraps(method)
    def taking_turns(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with ExitStack() as stack:
            for lock in arguments[0].locks:  # type: ignore[attr-defined]
                stack.enter_context(lock)
            return method(*arguments, **keywords)

    return taking_turns


class Run:
    """Made by `oidsql.evaluate` or `oidsql.open`. Tables come back as Arrow; undefined figures are None."""

    def __init__(self, source: Folder | Job, resources: Resources, class_rows: list[Row] | None = None) -> None:
        self._source, self._resources = source, resources
        self._is_closed = False
        self._process, self._lock = os.getpid(), threading.RLock()
        self._session: Session | None = None
        self._job: Job | None = None
        self._class_rows = class_rows if isinstance(source, Folder) else source.classes
        results = source.manifest if isinstance(source, Folder) else source.results
        self.protocol: str = results["protocol"]
        self.options: dict[str, Any] = dict(results["options"])
        self.summary: dict[str, float | None] = dict(results["summary"])
        self.counts: dict[str, int] = dict(results["counts"])
        self.warnings: list[str] = list(results["warnings"])
        #: The folder that holds the run, if it has one.
        self.path = source.path if isinstance(source, Folder) else None

    @cached_property
    def rules(self) -> Rules:
        if self.protocol is None:
            self.session.need_run("figures")
        return rules_for(self.protocol, self.options)

    @property
    def headline_name(self) -> str:
        return self.rules.headline.name

    @property
    def headline(self) -> float | None:
        return self.summary[self.headline_name]

    @property
    def is_subset(self) -> bool:
        return bool(self.counts.get("left_out_images"))

    def _open_source(self) -> Folder | Job:
        if self._is_closed:
            raise OidsqlError("This run is closed. Ask before closing it, or store it with out= and open that.")
        return self._source

    @property
    def locks(self) -> list[Any]:
        if self._process != os.getpid():
            self._leave_parent()
        return [self._lock]

    def _leave_parent(self) -> None:
        """DuckDB's threads do not survive a fork, so a child opens the folder anew, if the folder is all there is."""
        if not isinstance(self._source, Folder) or (self._session and self._session.joins):
            raise OidsqlError(
                "This run holds tables in the memory of the process that made it, which a forked one cannot query.\n"
                "Store it first, with out= or save(). Then call oidsql.open(), and join_images(), after the fork."
            )
        self._process, self._lock, self._session, self._job = os.getpid(), threading.RLock(), None, None

    @property
    @exclusively
    def session(self) -> Session:
        """A run without a folder writes its tables into its working files here, so every query has one source."""
        source = self._open_source()
        if self._session is None:
            with system_errors():
                if not isinstance(source, Folder):
                    self._job = source  # Its working files last as long as it does.
                    self._source = source = Folder(source.write_privately())
                self._session = Session(source, self._resources)
        return self._session

    @property
    @exclusively
    def class_rows(self) -> list[Row]:
        if self._class_rows is None:
            self._class_rows = self.session.fetch("from class_metrics")
        return self._class_rows

    @property
    @exclusively
    def per_class(self) -> pa.Table:
        """The `class_metrics` view. It needs none of the full tables."""
        if isinstance(source := self._open_source(), Folder):
            return self.sql("from class_metrics")
        return source.db.arrow("select * exclude (class_key) from class_metrics order by class_key")

    def to_dict(self) -> dict[str, Any]:
        """What `oidsql evaluate --format json` prints."""
        rows = self.class_rows if self.rules.has_class_figures else []
        columns = {"per_class": "ap", "per_class_corloc": "corloc", "per_class_phrase": "phrase_ap"}
        by_class = {
            key: {row["label"]: row[name] for row in rows}
            for key, name in columns.items()
            if name == "ap" or (rows and name in rows[0])
        }
        facts = {"options": self.options, "is_subset": self.is_subset, "counts": self.counts}
        return {"protocol": self.protocol, "summary": self.summary, **by_class, **facts, "warnings": self.warnings}

    @exclusively
    def sql(self, query: str | None = None) -> pa.Table:
        """Run SQL over the views and macros. Without a query, list them."""
        return self.session.arrow(questions.listing(self.session) if query is None else query)

    @exclusively
    def join_images(self, images: Any, *, encoding: str | Iterable[str] = ()) -> Run:
        """Add a table of attributes, keyed by image id, to the `images` view and to slices, not to the folder."""
        from oidsql.analysis.late_images import join_images

        with system_errors():
            join_images(self.session, images, encoding)
        return self

    @exclusively
    def slice(
        self,
        where: str | None = None,
        by: str | Iterable[str] = (),
        *,
        per_class: bool = False,
        figure: str | None = None,
        intervals: bool = False,
        resamples: int | None = None,
        seed: int | None = None,
    ) -> pa.Table:
        """AP by SQL expressions over box, image and class columns. With none, the whole run."""
        resampling = Resampling.of(intervals, resamples, seed)
        return self.sql(Slice(self.session, Selection.of(where, by, per_class, figure)).rows(resampling))

    @exclusively
    def failures(
        self,
        min_ap: float,
        where: str | None = None,
        by: str | Iterable[str] = (),
        *,
        per_class: bool = False,
        figure: str | None = None,
    ) -> list[str]:
        """A sentence for each row of the slice whose `ap` is below `min_ap`."""
        chosen = Slice(self.session, Selection.of(where, by, per_class, figure))
        return self.below(chosen, chosen.sql(), min_ap)

    def below(self, chosen: Slice, rows: str, min_ap: float) -> list[str]:
        floor, name = gates.checked_limit("--min-ap", min_ap), figure_named(self.rules, chosen.selection.figure).name
        failed = gates.rows_below(self.session, "--min-ap", rows, chosen.selection, chosen.keys, "ap", floor)
        return [f"{name} {scope} is {value:.6g}, below --min-ap {floor:g}." for scope, value in failed]

    def passes(self, min_ap: float, *where_and_by: Any, **selection: Any) -> bool:
        """Whether there are no `failures`, which takes the same arguments."""
        return not self.failures(min_ap, *where_and_by, **selection)

    @exclusively
    def explain(self, image_id: object) -> pa.Table:
        """Every box and detection of one image, with the rule that decided it."""
        return self.sql(questions.explain(self.session, image_id))

    def errors(self, *, tide: bool = False) -> pa.Table:
        """The TIDE error types and their AP cost: on this run's matches or, with `tide`, by that toolbox's rules."""
        return (self.under_tide() if tide else self).sql(questions.errors())

    def confusions(self, limit: int | None = None) -> pa.Table:
        return self.sql(questions.confusions(limit))

    def label_errors(self, min_score: float | None = None, limit: int | None = 100) -> pa.Table:
        """Likely mistakes in the ground truth, the most confident first."""
        return self.sql(questions.label_queue(min_score, limit))

    def thresholds(
        self, *, precision: float | None = None, recall: float | None = None, score: float | None = None
    ) -> pa.Table:
        """The threshold of best F1, or for a target precision or recall; or the counts at a score."""
        return self.sql(questions.thresholds(precision, recall, score))

    @exclusively
    def calibration(self, bins: int = 10) -> pa.Table:
        return self.sql(questions.calibration(self.session, bins))

    def statistics(self, by: str = "dataset") -> pa.Table:
        """By "dataset", "classes", "images", "sizes" or "labels"."""
        return self.sql(questions.statistics(by))

    @exclusively
    def mask_quality(self) -> pa.Table:
        """The mask IoU of the detections whose box is right."""
        boxed = self.under_boxes()
        return boxed.sql(questions.mask_quality(boxed.session))

    def under_tide(self) -> Run:
        if self.protocol != "coco-bbox":
            raise OidsqlError(
                f"--tide applies to coco-bbox runs. Without it, the errors follow {self.protocol}'s own matches."
            )
        return self._again("tide")

    def under_boxes(self) -> Run:
        return self if self.protocol == "coco-bbox" else self._again("coco-bbox")

    def _again(self, protocol: str) -> Run:
        from oidsql.evaluation import evaluate_quietly

        return evaluate_quietly(self.session.folder.path, protocol, self.options.get("sample"), self._resources)

    @exclusively
    def report(
        self,
        path: str | Path,
        *,
        config: str | Path | None = None,
        image_folder: str | Path | None = None,
        images: Any = None,
        encoding: str | Iterable[str] = (),
    ) -> Path:
        """Write one offline HTML file, or a Markdown summary if the name ends in `.md`."""
        from oidsql.report.write import configure, write_run

        return write_run(self, Path(path), configure(config, encoding, self, images=images), image_folder)

    @exclusively
    def markdown(self) -> str:
        """A short summary, for a pull request."""
        from oidsql.report.summaries import run_markdown

        return run_markdown(self)

    def write_metrics_csv(self, path: str | Path, *, display_names: bool = False) -> Path:
        """Write the figures as TensorFlow's scripts do."""
        from oidsql.exports import write_metrics_csv

        write_metrics_csv(self, Path(path), display_names=display_names)
        return Path(path)

    @exclusively
    def write_submission(self, path: str | Path) -> Path:
        """Write the detections as a Kaggle submission."""
        from oidsql.exports import write_submission

        write_submission(self, Path(path))
        return Path(path)

    @exclusively
    def save(self, path: str | Path) -> Path:
        """Store the run as a folder, as `out` does."""
        from oidsql.folder.commit import copy_folder

        with system_errors():
            copy_folder(self.session.folder, Path(path))
        return Path(path)

    def close(self) -> None:
        """Free memory and working files now. The figures stay readable."""
        if self._process != os.getpid():  # They are the parent's.
            return
        with self._lock:
            self._is_closed = True
            for holder in (self._session, self._job or self._source):
                if holder is not None and not isinstance(holder, Folder):
                    holder.close()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.path is None or (self._session and self._session.joins):
            raise OidsqlError(
                "This run holds tables in memory, so it cannot be sent to another process.\n"
                "Store it first, with out= or save(), and call join_images() in the other process."
            )
        return Run, (self._source, self._resources)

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

        return None if self.protocol is None else run_html(self)


def open(
    path: str | Path,
    *,
    threads: int | None = None,
    memory_limit: str | int | None = None,
    temp_dir: str | Path | None = None,
) -> Run:
    """Open a run folder, or a dataset folder for its views and statistics."""
    with system_errors():
        return Run(Folder(path).whole(), Resources(threads, memory_limit, None, temp_dir))
