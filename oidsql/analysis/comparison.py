"""Two runs side by side. Every difference is B minus A."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oidsql import run as runs
from oidsql.analysis import gates
from oidsql.analysis.measure import Resampling, figure_named
from oidsql.analysis.session import Session
from oidsql.analysis.slices import Selection, Slice
from oidsql.errors import OidsqlError
from oidsql.report.config import Config
from oidsql.run import exclusively

if TYPE_CHECKING:
    import pyarrow as pa

# The columns of `sql/analysis/digests.sql`.
_DIFFERENT = {
    "objects": "boxes or their order",
    "shapes": "masks, keypoints, relationships or flags",
    "images": "sets of images",
    "sizes": "image sizes",
    "boxes": "classes, hierarchies or flags",
    "classes": "class lists, frequencies or descriptions",
    "labels": "image labels",
}


class Comparison:
    """Made by `oidsql.compare`. Tables come back as Arrow."""

    def __init__(
        self, a: runs.Run, b: runs.Run, intervals: bool | None, resamples: int | None, seed: int | None
    ) -> None:
        self.a, self.b = a, b
        self.resampling = Resampling.of(intervals is not False, resamples, seed)
        self._given = {"intervals": intervals, "resamples": resamples, "seed": seed}
        self.config = Config()
        self._queries: dict[object, tuple[str, list[str]]] = {}
        self._check_comparable()

    @property
    def locks(self) -> list[Any]:
        return sorted({*self.a.locks, *self.b.locks}, key=id)

    @property
    def _sessions(self) -> tuple[Session, Session]:
        return self.a.session, self.b.session

    @exclusively
    def _check_comparable(self) -> None:
        a, b = self.a, self.b
        for session in self._sessions:
            session.need_run("figures to compare")
        scoring = [
            {name: value for name, value in run.options.items() if name not in ("sample", "corloc")} for run in (a, b)
        ]
        #: False for two protocols, or two sets of options, on the same inputs. Only verdicts can then be compared.
        self.is_same_protocol = a.protocol == b.protocol and (scoring[0] == scoring[1] or a.rules == b.rules)
        both = {"runs": self._sessions, "is_same_protocol": self.is_same_protocol}
        digests = self._on_both(lambda session: session.fetch(session.db.sql("analysis/digests", **both))[0])
        for name, what in _DIFFERENT.items():
            if digests[0].get(name) != digests[1].get(name):
                raise OidsqlError(
                    f"The runs have different ground truth (their {what} differ), so their "
                    "figures cannot be compared.\n"
                    "Evaluate both predictions against the same files, with the same side files."
                )
        if digests[0].get("detections") != digests[1].get("detections"):
            raise OidsqlError(
                "The runs differ both in their predictions and in their protocol or options "
                f"({' against '.join(', '.join([run.protocol, *run.rules.departures]) for run in (a, b))}).\n"
                "Evaluate both the same way, or one set of predictions both ways."
            )

    @exclusively
    def configured(self, path: str | Path | None, encoding: str | Iterable[str] = (), images: Any = None) -> Comparison:
        """The same runs under a report's config. What was given to `compare` goes before the config's keys."""
        from oidsql.report.write import configure

        other = copy.copy(self)
        config = other.config = configure(path, encoding, self.a, self.b, images=images)
        chosen: dict[str, Any] = {
            name: getattr(config, name) if value is None else value for name, value in self._given.items()
        }
        if not chosen["intervals"]:
            chosen |= {"resamples": self._given["resamples"], "seed": self._given["seed"]}
        other.resampling = Resampling.of(**chosen)
        return other

    def _on_both(self, work: Any) -> list[Any]:
        with ThreadPoolExecutor(
            1 if self._sessions[0] is self._sessions[1] else min(self._sessions[0].parallel_queries, 2)
        ) as pool:
            return list(pool.map(work, self._sessions))

    def _need_same_protocol(self) -> None:
        if not self.is_same_protocol:
            raise OidsqlError("The runs differ in their protocol or options, so only their verdicts can be compared.")

    def _differences(self, selection: Selection, *, with_overall: bool = False) -> tuple[str, list[str]]:
        """The SQL, for A's session, of the differences of a slice, and the columns that name its groups."""
        self._need_same_protocol()
        key = selection, with_overall, self.resampling, *((session, len(session.joins)) for session in self._sessions)
        if key not in self._queries:
            self._queries[key] = self._measure(selection, with_overall)
        return self._queries[key]

    def _measure(self, selection: Selection, with_overall: bool) -> tuple[str, list[str]]:
        slices = {}
        for side, session in zip("AB", self._sessions, strict=True):
            try:
                slices[session] = Slice(session, selection)
            except OidsqlError as error:
                raise OidsqlError(f"In run {side}, {error}") from None
        digests = self._on_both(lambda session: slices[session].digest())
        if digests[0] != digests[1]:
            raise OidsqlError(
                "The two runs have different values in this slice's columns, so its groups "
                "would hold different boxes.\n"
                "Give both the same image attributes with --images, or evaluate both from the same files."
            )

        def measure(session: Any) -> dict[str, pa.Table]:
            ways = {"estimates": None, **({"resamples": self.resampling} if self.resampling else {})}
            return {
                name: session.arrow(slices[session].sql(way, with_overall=with_overall)) for name, way in ways.items()
            }

        db, keys = self.a.session.db, slices[self.a.session].keys
        relations: dict[str, str | None] = {"resamples_a": None, "resamples_b": None}
        for side, tables in zip("ab", self._on_both(measure), strict=True):
            relations |= {f"{name}_{side}": db.register(table) for name, table in tables.items()}
        return db.sql("analysis/differences", keys=keys, **relations), keys

    def query(self, selection: Selection) -> tuple[str, list[str]]:
        if selection == Selection(per_class=True):
            return f"from ({self._by_class}) where label is not null", ["label", "name"]
        return self._differences(selection)

    @property
    def _by_class(self) -> str:
        return self._differences(Selection(per_class=True), with_overall=True)[0]

    @property
    def overall_query(self) -> str:
        session = self.a.session
        changes = session.fetch(session.db.sql("analysis/change_counts", changes=self.objects_query))[0]
        counts = f"{changes['gained']}::bigint as gained, {changes['lost']}::bigint as lost"
        return f"select * exclude (label, name), {counts} from ({self._by_class}) where label is null"

    def with_overall(self, selection: Selection) -> str:
        """One table for programs: the overall row, then those of the slice or, without one, of the classes."""
        return self.a.session.db.sql(
            "analysis/with_overall",
            overall=self.overall_query,
            rows=self.query(selection)[0] if selection else self.per_class_query,
            scope="slice"
            if selection.where or selection.by
            else "class"
            if selection.per_class or not selection
            else "overall",
            figure=selection.figure,
        )

    @property
    def per_class_query(self) -> str:
        return f"select * exclude (classes) from ({self._by_class}) where label is not null"

    @property
    def objects_query(self) -> str:
        self._need_same_protocol()
        self._sessions[1].folder.check_unchanged()
        return self._sessions[0].db.sql("analysis/changed_objects", other=self._sessions[1].folder)

    @property
    def verdicts_query(self) -> str:
        if self.is_same_protocol:
            raise OidsqlError("Verdicts are compared between two protocols or options on the same predictions.")
        self._sessions[1].folder.check_unchanged()
        return self._sessions[0].db.sql("analysis/changed_verdicts", other=self._sessions[1].folder)

    @property
    def difference(self) -> float | None:
        """The change of the headline figure."""
        return self.change_of(self.a.headline_name)

    def change_of(self, figure: str) -> float | None:
        self._need_same_protocol()
        before, after = self.a.summary[figure], self.b.summary[figure]
        return None if before is None or after is None else after - before

    @exclusively
    def failures(
        self,
        max_drop: float,
        where: str | None = None,
        by: str | Iterable[str] = (),
        *,
        per_class: bool = False,
        figure: str | None = None,
    ) -> list[str]:
        """A sentence for each figure that falls by more than `max_drop`: the whole's, and each row's of the slice."""
        limit, selection = gates.checked_limit("--max-drop", max_drop), Selection.of(where, by, per_class, figure)
        name, drops = figure_named(self.a.rules, figure).name, []
        for whole in dict.fromkeys([self.a.headline_name, name]):
            if (change := self.change_of(whole)) is None:
                raise OidsqlError(f"{whole} is undefined in these runs, so --max-drop cannot be checked.")
            drops += [(f"{whole} overall", change)] if change < -limit - gates.ROUNDING else []
        if selection.where is not None or selection.by or per_class:
            rows, keys = self.query(selection)
            failed = gates.rows_below(self.a.session, "--max-drop", rows, selection, keys, "difference", -limit)
            drops += [(f"{name} {scope}", change) for scope, change in failed]
        return [f"{what} fell by {-change:.6g}, more than --max-drop {limit:g}." for what, change in drops]

    def passes(self, max_drop: float, *where_and_by: Any, **selection: Any) -> bool:
        """Whether there are no `failures`, which takes the same arguments."""
        return not self.failures(max_drop, *where_and_by, **selection)

    @property
    @exclusively
    def summary(self) -> dict[str, Any]:
        """The headline figure of each run, the difference with its interval, and the objects gained and lost."""
        return self.a.session.fetch(self.overall_query)[0]

    @property
    @exclusively
    def per_class(self) -> pa.Table:
        return self.a.session.arrow(self.per_class_query)

    @exclusively
    def slice(
        self,
        where: str | None = None,
        by: str | Iterable[str] = (),
        *,
        per_class: bool = False,
        figure: str | None = None,
    ) -> pa.Table:
        return self.a.session.arrow(self.query(Selection.of(where, by, per_class, figure))[0])

    @property
    @exclusively
    def objects(self) -> pa.Table:
        """The objects that B gained or lost."""
        return self.a.session.arrow(self.objects_query)

    @property
    @exclusively
    def verdicts(self) -> pa.Table:
        """For two protocols on the same inputs: how many verdicts changed, by reason."""
        return self.a.session.arrow(self.verdicts_query)

    @exclusively
    def report(
        self,
        path: str | Path,
        *,
        where: str | None = None,
        by: str | Iterable[str] = (),
        per_class: bool = False,
        figure: str | None = None,
        config: str | Path | None = None,
    ) -> Path:
        """Write an HTML report, or a Markdown summary if the name ends in `.md`."""
        from oidsql.report.write import write_comparison

        comparison = self if config is None else self.configured(config)
        return write_comparison(comparison, Path(path), Selection.of(where, by, per_class, figure))


def compare(
    a: runs.Run | str | Path,
    b: runs.Run | str | Path,
    *,
    intervals: bool | None = None,
    resamples: int | None = None,
    seed: int | None = None,
) -> Comparison:
    """Compare two runs on the same ground truth.

    There are intervals unless `intervals` is false. They are paired: both runs see the same resamples of the images.
    """
    first, second = (run if isinstance(run, runs.Run) else runs.open(run) for run in (a, b))
    return Comparison(first, second, intervals, resamples, seed)
