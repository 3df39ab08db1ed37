"""A finished evaluation, and everything that can be asked of it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oidsql.analysis import questions
from oidsql.analysis.session import Session
from oidsql.database import Resources, Row
from oidsql.errors import OidsqlError, system_errors
from oidsql.folder.manifest import Folder
from oidsql.options import rules_for
from oidsql.rules import RESAMPLES, Rules

if TYPE_CHECKING:
    import pyarrow as pa

    from oidsql.job import Job


class Run:
    """Made by `oidsql.evaluate` or `oidsql.open`. Tables come back as Arrow; undefined figures are None."""

    def __init__(self, source: Folder | Job, resources: Resources, class_rows: list[Row] | None = None) -> None:
        self._source, self._resources = source, resources
        self._is_closed = False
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

    @cached_property
    def session(self) -> Session:
        """A run without a folder writes its tables into its working files here, so every query has one source."""
        source = self._open_source()
        if isinstance(source, Folder):
            return Session(source, self._resources)
        with system_errors():
            self._source = Folder(source.write_privately())
        self._job = source  # Its working files last as long as it does.
        return Session(self._source, self._resources)

    @property
    def class_rows(self) -> list[Row]:
        if self._class_rows is None:
            self._class_rows = self.session.fetch("from class_metrics")
        return self._class_rows

    @property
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

    def sql(self, query: str | None = None) -> pa.Table:
        """Run SQL over the views and macros. Without a query, list them."""
        return self.session.arrow(questions.listing(self.session) if query is None else query)

    def join_images(self, images: Any, *, encoding: str | Iterable[str] = ()) -> Run:
        """Add a table of attributes, keyed by image id, to the `images` view and to slices, not to the folder."""
        from oidsql.analysis.late_images import join_images

        with system_errors():
            join_images(self.session, images, encoding)
        return self

    def slice(
        self,
        where: str | None = None,
        by: str | Iterable[str] = (),
        *,
        per_class: bool = False,
        figure: str | None = None,
        intervals: bool = False,
        resamples: int = RESAMPLES,
        seed: int = 0,
    ) -> pa.Table:
        """AP by SQL expressions over box, image and class columns. With none, the whole run."""
        options = {
            "per_class": per_class,
            "figure": figure,
            "intervals": intervals,
            "resamples": resamples,
            "seed": seed,
        }
        return self.sql(questions.slice_query(self.session, where, by, **options))  # type: ignore[arg-type]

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

    def calibration(self, bins: int = 10) -> pa.Table:
        return self.sql(questions.calibration(self.session, bins))

    def statistics(self, by: str = "dataset") -> pa.Table:
        """By "dataset", "classes", "images", "sizes" or "labels"."""
        return self.sql(questions.statistics(by))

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

    def report(
        self, path: str | Path, *, config: str | Path | None = None, image_folder: str | Path | None = None
    ) -> Path:
        """Write one offline HTML file, or a Markdown summary if the name ends in `.md`."""
        from oidsql.report.write import write_run

        return write_run(self, Path(path), config, image_folder)

    def markdown(self) -> str:
        """A short summary, for a pull request."""
        from oidsql.report.summaries import run_markdown

        return run_markdown(self)

    def write_metrics_csv(self, path: str | Path, *, display_names: bool = False) -> Path:
        """Write the figures as TensorFlow's scripts do."""
        from oidsql.exports import write_metrics_csv

        write_metrics_csv(self, Path(path), display_names=display_names)
        return Path(path)

    def write_submission(self, path: str | Path) -> Path:
        """Write the detections as a Kaggle submission."""
        from oidsql.exports import write_submission

        write_submission(self, Path(path))
        return Path(path)

    def save(self, path: str | Path) -> Path:
        """Store the run as a folder, as `out` does."""
        from oidsql.folder.commit import copy_folder

        with system_errors():
            copy_folder(self.session.folder, Path(path))
        return Path(path)

    def close(self) -> None:
        """Free memory and working files now. The figures stay readable."""
        self._is_closed = True
        for holder in (self.__dict__.pop("session", None), self.__dict__.pop("_job", self._source)):
            if holder is not None and not isinstance(holder, Folder):
                holder.close()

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
