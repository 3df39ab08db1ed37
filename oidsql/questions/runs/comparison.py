"""Two runs side by side. Every difference is B minus A, and every step is for A's session."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from oidsql.engine.step import Chosen, Step
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError
from oidsql.model.protocol import Protocol
from oidsql.questions.runs import gates
from oidsql.questions.runs.measure import Resampling, figure_named
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Selection, divide
from oidsql.scoring.declarations import stored_protocol

if TYPE_CHECKING:
    import pyarrow as pa

Result = TypeVar("Result")
# The columns of `sql/questions/digests.sql`.
_DIFFERENT = {
    "objects": "boxes or their order",
    "shapes": "masks, keypoints, relationships or flags",
    "images": "sets of images",
    "sizes": "image sizes",
    "boxes": "classes, hierarchies or flags",
    "classes": "class lists, frequencies or descriptions",
    "labels": "image labels",
}
_BY_CLASS = Selection(per_class=True)


class Digests(Step, frozen=True):
    template = "questions/digests"
    protocol: Protocol
    data: Dataset
    protocols: Sequence[Protocol]
    datasets: Sequence[Dataset]
    is_same_protocol: bool


class Differences(Step, frozen=True):
    template = "questions/differences"
    keys: list[str]
    per_class: bool
    # The tables of each run's rows of a slice.
    estimates_a: str
    estimates_b: str
    resamples_a: str | None = None
    resamples_b: str | None = None


class ClassDifferences(Step, frozen=True):
    template = "questions/class_differences"
    differences: Differences
    without: Sequence[str] = ()
    # Without an order, that of the classes.
    order: Sequence[str] = ()
    limit: int | None = None


class OverallDifference(Step, frozen=True):
    template = "questions/overall_difference"
    differences: Differences
    change_counts: Step


class WithOverall(Step, frozen=True):
    template = "questions/with_overall"
    overall: Step
    rows: Step
    scope: str
    headline: str
    figure: str | None


class Changed(Chosen, frozen=True):
    """The objects or the verdicts that differ. `other` has B's tables."""

    protocol: Protocol
    data: Dataset
    other: Mapping[str, str]


class OfChanges(Chosen, frozen=True):
    changes: Changed


class Pair:
    """Two runs that can be compared. What was computed is kept, since a gate, a table and a page ask alike."""

    def __init__(self, a: Session, b: Session) -> None:
        self.a, self.b = a, b
        for session in (a, b):
            session.need_run("figures to compare")
        scoring = [
            {name: value for name, value in session.results.options.items() if name not in ("sample", "corloc")}
            for session in (a, b)
        ]
        #: False for two protocols, or two sets of options, on the same inputs. Only verdicts can then be compared.
        self.is_same_protocol = a.protocol == b.protocol or (
            scoring[0] == scoring[1] and stored_protocol(a.folder) == stored_protocol(b.folder)
        )
        self._kept: dict[object, Any] = {}
        self._check_ground_truth()

    def _on_both(self, work: Callable[[Session], Result]) -> list[Result]:
        with ThreadPoolExecutor(1 if self.a is self.b else min(self.a.parallel_queries, 2)) as pool:
            return list(pool.map(work, (self.a, self.b)))

    def _check_ground_truth(self) -> None:
        protocols, datasets = (self.a.protocol, self.b.protocol), (self.a.data, self.b.data)
        first, second = self._on_both(
            lambda session: session.rows(
                Digests(session.protocol, session.data, protocols, datasets, self.is_same_protocol)
            )[0]
        )
        for name, what in _DIFFERENT.items():
            if first.get(name) != second.get(name):
                raise OidsqlError(
                    f"The runs have different ground truth (their {what} differ), "
                    "so their figures cannot be compared.\n"
                    "Evaluate both predictions against the same files, with the same side files."
                )
        if first.get("detections") != second.get("detections"):
            raise OidsqlError(
                "The runs differ both in their predictions and in their protocol or options "
                f"({' against '.join(', '.join([protocol.name, *protocol.departures]) for protocol in protocols)}).\n"
                "Evaluate both the same way, or one set of predictions both ways."
            )

    def _need_same_protocol(self) -> None:
        if not self.is_same_protocol:
            raise OidsqlError("The runs differ in their protocol or options, so only their verdicts can be compared.")

    def _differences(self, selection: Selection, resampling: Resampling | None) -> Differences:
        self._need_same_protocol()
        key = selection, resampling, len(self.a.joins), len(self.b.joins)
        if key not in self._kept:
            self._kept[key] = self._measure(selection, resampling)
        found: Differences = self._kept[key]
        return found

    def _measure(self, selection: Selection, resampling: Resampling | None) -> Differences:
        divisions = {}
        for side, session in (("A", self.a), ("B", self.b)):
            try:
                divisions[session] = divide(session, selection)
            except OidsqlError as error:
                raise OidsqlError(f"In run {side}, {error}") from None
        digests = self._on_both(lambda session: divisions[session].digest(session))
        if digests[0] != digests[1]:
            raise OidsqlError(
                "The two runs have different values in this slice's columns, so its groups would hold other boxes.\n"
                "Give both the same image attributes with --images, or evaluate both from the same files."
            )

        def measure(session: Session) -> dict[str, pa.Table]:
            ways = {"estimates": None, **({"resamples": resampling} if resampling else {})}
            steps = {
                name: divisions[session].step(session, way, with_overall=selection == _BY_CLASS)
                for name, way in ways.items()
            }
            return {name: session.arrow(step) for name, step in steps.items()}

        tables = {
            f"{name}_{side}": self.a.db.register(table)
            for side, measured in zip("ab", self._on_both(measure), strict=True)
            for name, table in measured.items()
        }
        return Differences(divisions[self.a].keys, selection.per_class, **tables)

    def classes(self, resampling: Resampling | None) -> ClassDifferences:
        return ClassDifferences(self._differences(_BY_CLASS, resampling), without=["classes"])

    def rows(self, selection: Selection, resampling: Resampling | None) -> Step:
        differences = self._differences(selection, resampling)
        return ClassDifferences(differences) if selection == _BY_CLASS else differences

    def overall(self, resampling: Resampling | None) -> OverallDifference:
        if "changes" not in self._kept:
            self._kept["changes"] = self.a.kept(OfChanges("questions/change_counts", self.objects()))
        return OverallDifference(self._differences(_BY_CLASS, resampling), self._kept["changes"])

    def with_overall(self, selection: Selection, resampling: Resampling | None) -> WithOverall:
        """One table for programs: the overall row, then those of the slice or, without one, of the classes."""
        scope = "slice" if selection.has_expressions else "class" if selection.per_class or not selection else "overall"
        rows = self.rows(selection, resampling) if selection else self.classes(resampling)
        return WithOverall(self.overall(resampling), rows, scope, self.a.results.headline_name, selection.figure)

    def _changed(self, file: str) -> Changed:
        self.b.folder.check_unchanged()
        return Changed(file, self.a.protocol, self.a.data, self.b.folder.relations)

    def objects(self) -> Changed:
        self._need_same_protocol()
        return self._changed("questions/changed_objects")

    def verdicts(self) -> Changed:
        if self.is_same_protocol:
            raise OidsqlError("Verdicts are compared between two protocols or options on the same predictions.")
        return self._changed("questions/changed_verdicts")

    def change_of(self, figure: str) -> float | None:
        self._need_same_protocol()
        before, after = (session.results.summary[figure] for session in (self.a, self.b))
        return None if before is None or after is None else after - before

    def failures(self, max_drop: float, selection: Selection, resampling: Resampling | None) -> list[str]:
        limit, name = gates.checked_limit("--max-drop", max_drop), figure_named(self.a.protocol, selection.figure).name
        drops = []
        for whole in dict.fromkeys([self.a.results.headline_name, name]):
            if (change := self.change_of(whole)) is None:
                raise OidsqlError(f"{whole} is undefined in these runs, so --max-drop cannot be checked.")
            drops += [(f"{whole} overall", change)] if change < -limit - gates.ROUNDING else []
        if selection.has_expressions or selection.per_class:
            failed = gates.rows_below(
                self.a, "--max-drop", self.rows(selection, resampling), selection, "difference", -limit
            )
            drops += [(f"{name} {scope}", change) for scope, change in failed]
        return [f"{what} fell by {-change:.6g}, more than --max-drop {limit:g}." for what, change in drops]
