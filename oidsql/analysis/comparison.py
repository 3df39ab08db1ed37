"""Two runs side by side. Every difference is B minus A."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oidsql import run as runs
from oidsql.analysis.slices import Slice
from oidsql.errors import OidsqlError
from oidsql.inputs import several
from oidsql.rules import RESAMPLES

if TYPE_CHECKING:
    import pyarrow as pa

_DIFFERENT = {
    "objects": "boxes or their order",
    "images": "sets of images",
    "boxes": "classes, hierarchies or flags",
    "labels": "image labels",
}
# Figures carry rounding of about this size, which must not fail a gate.
ROUNDING = 1e-12


class Comparison:
    """Made by `oidsql.compare`. Tables come back as Arrow."""

    def __init__(self, a: runs.Run, b: runs.Run, *, intervals: bool, resamples: int, seed: int) -> None:
        self.a, self.b = a, b
        self._resamples, self._seed = (resamples or -1) if intervals else 0, seed
        self._sessions = a.session, b.session
        for session in self._sessions:
            session.need_run("figures to compare")
        scoring = [
            {name: value for name, value in run.options.items() if name not in ("sample", "corloc")} for run in (a, b)
        ]
        #: False for two protocols, or two sets of options, on the same inputs. Only verdicts can then be compared.
        self.is_same_protocol = a.protocol == b.protocol and (
            scoring[0] == scoring[1] or a.session.rules == b.session.rules
        )
        digests = self._on_both(
            lambda session: session.fetch(
                session.db.sql("analysis/digests", with_detections=not self.is_same_protocol), is_ours=True
            )[0]
        )
        for name, what in _DIFFERENT.items():
            if digests[0][name] != digests[1][name] and (self.is_same_protocol or name == "objects"):
                raise OidsqlError(
                    f"The runs have different ground truth (their {what} differ), so their "
                    "figures cannot be compared.\n"
                    "Evaluate both predictions against the same files, with the same side files."
                )
        if not self.is_same_protocol and digests[0]["detections"] != digests[1]["detections"]:
            raise OidsqlError(
                "The runs differ both in their predictions and in their protocol or options "
                f"({' against '.join(', '.join([run.protocol, *run.rules.departures]) for run in (a, b))}).\n"
                "Evaluate both the same way, or one set of predictions both ways."
            )

    def _on_both(self, work: Any) -> list[Any]:
        with ThreadPoolExecutor(
            1 if self._sessions[0] is self._sessions[1] else min(self._sessions[0].parallel_queries, 2)
        ) as pool:
            return list(pool.map(work, self._sessions))

    def _need_same_protocol(self) -> None:
        if not self.is_same_protocol:
            raise OidsqlError("The runs differ in their protocol or options, so only their verdicts can be compared.")

    def query(
        self,
        where: str | None = None,
        by: str | Iterable[str] = (),
        *,
        per_class: bool = False,
        overall: bool | None = None,
        figure: str | None = None,
    ) -> str:
        """The SQL, for A's session, of the differences of a slice."""
        self._need_same_protocol()
        slices = {}
        for side, session in zip("AB", self._sessions, strict=True):
            try:
                slices[session] = Slice(session, where, several(by))
            except OidsqlError as error:
                raise OidsqlError(f"In run {side}, {error}") from None
        digests = self._on_both(lambda session: slices[session].digest())
        if digests[0] != digests[1]:
            raise OidsqlError(
                "The two runs have different values in this slice's columns, so its groups "
                "would hold different boxes.\n"
                "Give both the same image attributes with --images, or evaluate both from the same files."
            )
        keys = slices[self._sessions[0]].keys(per_class=per_class)

        def measure(session: Any) -> dict[str, pa.Table]:
            chosen = slices[session]
            counts = {"estimates": 0, **({"resamples": self._resamples} if self._resamples else {})}
            return {
                name: session.arrow(
                    chosen.sql(figure, per_class=per_class, overall=overall, resamples=count, seed=self._seed)
                )
                for name, count in counts.items()
            }

        db = self._sessions[0].db
        relations: dict[str, str | None] = {"resamples_a": None, "resamples_b": None}
        for side, tables in zip("ab", self._on_both(measure), strict=True):
            relations |= {f"{name}_{side}": db.register(table) for name, table in tables.items()}
        return db.sql("analysis/differences", keys=keys, **relations)

    @cached_property
    def _by_class(self) -> str:
        return self.query(per_class=True, overall=True)

    @cached_property
    def overall_query(self) -> str:
        changes = self._sessions[0].fetch(
            self._sessions[0].db.sql("analysis/change_counts", changes=self.objects_query), is_ours=True
        )[0]
        counts = f"{changes['gained']}::bigint as gained, {changes['lost']}::bigint as lost"
        return f"select * exclude (label, name), {counts} from ({self._by_class}) where label is null"

    def with_overall(self, query: str, scope: str) -> str:
        """One table for programs: the overall row, then those of the query."""
        return (
            f"select 'overall' as scope, * from ({self.overall_query}) union all by name select "
            f"'{scope}' as scope, * from ({query})"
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
        self._need_same_protocol()
        before, after = self.a.headline, self.b.headline
        return None if before is None or after is None else after - before

    def passes(self, max_drop: float) -> bool:
        """False if the headline figure falls by more than `max_drop`, on the scale of 0 to 1."""
        limit, difference = float(max_drop), self.difference
        if not 0 <= limit <= 1:
            raise OidsqlError(f"--max-drop is {max_drop}, but must be from 0 to 1: half a point is 0.005.")
        if difference is None:
            raise OidsqlError(f"{self.a.headline_name} is undefined in these runs, so --max-drop cannot be checked.")
        return -difference <= limit + ROUNDING

    @property
    def summary(self) -> dict[str, Any]:
        """The headline figure of each run, the difference with its interval, and the objects gained and lost."""
        return self._sessions[0].fetch(self.overall_query, is_ours=True)[0]

    @property
    def per_class(self) -> pa.Table:
        return self._sessions[0].arrow(self.per_class_query, is_ours=True)

    def slice(
        self,
        where: str | None = None,
        by: str | Iterable[str] = (),
        *,
        per_class: bool = False,
        figure: str | None = None,
    ) -> pa.Table:
        return self._sessions[0].arrow(self.query(where, by, per_class=per_class, figure=figure), is_ours=True)

    @property
    def objects(self) -> pa.Table:
        """The objects that B gained or lost."""
        return self._sessions[0].arrow(self.objects_query, is_ours=True)

    @property
    def verdicts(self) -> pa.Table:
        """For two protocols on the same inputs: how many verdicts changed, by reason."""
        return self._sessions[0].arrow(self.verdicts_query, is_ours=True)

    def report(self, path: str | Path, *, by: str | Iterable[str] = (), config: str | Path | None = None) -> Path:
        """Write an HTML report, or a Markdown summary if the name ends in `.md`."""
        from oidsql.report.write import write_comparison

        return write_comparison(self, Path(path), several(by), config)


def compare(
    a: runs.Run | str | Path,
    b: runs.Run | str | Path,
    *,
    intervals: bool = True,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Comparison:
    """Compare two runs on the same ground truth. Intervals are paired: both see the same resamples of the images."""
    first, second = (run if isinstance(run, runs.Run) else runs.open(run) for run in (a, b))
    return Comparison(first, second, intervals=intervals, resamples=resamples, seed=seed)
