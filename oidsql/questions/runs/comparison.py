"""Two runs side by side. Every difference is B minus A, and every step is for A's session."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from oidsql.engine.step import Chosen, Step
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError
from oidsql.model.protocol import Protocol
from oidsql.questions.runs import gates
from oidsql.questions.runs.intervals import Evidence, NamedRows, side_by_side
from oidsql.questions.runs.measure import figure_named
from oidsql.questions.runs.session import Session, on_each
from oidsql.questions.runs.slices import Selection
from oidsql.scoring.declarations import stored_protocol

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
_CHANGES = ("images", "boxes", "classes", "ap_a", "ap_b", "difference")
_BY_CLASS = Selection(per_class=True)


class Digests(Step, frozen=True):
    template = "questions/digests"
    protocol: Protocol
    data: Dataset
    protocols: Sequence[Protocol]
    datasets: Sequence[Dataset]
    is_same_protocol: bool


class ClassDifferences(Step, frozen=True):
    template = "questions/class_differences"
    differences: Step
    without: Sequence[str] = ()
    # Without an order, that of the classes.
    order: Sequence[str] = ()
    limit: int | None = None


class OverallDifference(Step, frozen=True):
    template = "questions/overall_difference"
    differences: Step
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

    def _check_ground_truth(self) -> None:
        protocols, datasets = (self.a.protocol, self.b.protocol), (self.a.data, self.b.data)
        first, second = on_each(
            (self.a, self.b),
            lambda session: session.rows(
                Digests(session.protocol, session.data, protocols, datasets, self.is_same_protocol)
            )[0],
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

    def need_same_protocol(self) -> None:
        if not self.is_same_protocol:
            raise OidsqlError("The runs differ in their protocol or options, so only their verdicts can be compared.")

    def _differences(self, selection: Selection, evidence: Evidence) -> Step:
        self.need_same_protocol()
        key = selection, evidence, len(self.a.joins), len(self.b.joins)
        if key not in self._kept:
            columns = [*_CHANGES, *("low", "high", "is_significant") * evidence.intervals]
            with side_by_side((self.a, self.b), "AB", selection, evidence, with_overall=selection == _BY_CLASS) as step:
                self._kept[key] = self.a.kept(NamedRows(step.slice, step, columns))
        found: Step = self._kept[key]
        return found

    def classes(self, evidence: Evidence) -> ClassDifferences:
        return ClassDifferences(self._differences(_BY_CLASS, evidence), without=["classes"])

    def rows(self, selection: Selection, evidence: Evidence) -> Step:
        differences = self._differences(selection, evidence)
        return ClassDifferences(differences) if selection == _BY_CLASS else differences

    def overall(self, evidence: Evidence) -> OverallDifference:
        if "changes" not in self._kept:
            self._kept["changes"] = self.a.kept(OfChanges("questions/change_counts", self.objects()))
        return OverallDifference(self._differences(_BY_CLASS, evidence), self._kept["changes"])

    def with_overall(self, selection: Selection, evidence: Evidence) -> WithOverall:
        """One table for programs: the overall row, then those of the slice or, without one, of the classes."""
        scope = "slice" if selection.has_expressions else "class" if selection.per_class or not selection else "overall"
        rows = self.rows(selection, evidence) if selection else self.classes(evidence)
        return WithOverall(self.overall(evidence), rows, scope, self.a.results.headline_name, selection.figure)

    def _changed(self, file: str) -> Changed:
        self.b.folder.check_unchanged()
        return Changed(file, self.a.protocol, self.a.data, self.b.folder.relations)

    def objects(self) -> Changed:
        self.need_same_protocol()
        return self._changed("questions/changed_objects")

    def objects_by_class(self) -> OfChanges:
        return OfChanges("questions/changes_by_class", self.objects())

    def verdicts(self) -> Changed:
        if self.is_same_protocol:
            raise OidsqlError("Verdicts are compared between two protocols or options on the same predictions.")
        return self._changed("questions/changed_verdicts")

    def change_of(self, figure: str) -> float | None:
        self.need_same_protocol()
        before, after = (session.results.summary[figure] for session in (self.a, self.b))
        return None if before is None or after is None else after - before

    def failures(self, max_drop: float, selection: Selection, evidence: Evidence) -> list[str]:
        limit, name = gates.checked_limit("--max-drop", max_drop), figure_named(self.a.protocol, selection.figure).name
        drops = []
        for whole in dict.fromkeys([self.a.results.headline_name, name]):
            if (change := self.change_of(whole)) is None:
                raise OidsqlError(f"{whole} is undefined in these runs, so --max-drop cannot be checked.")
            drops += [(f"{whole} overall", change)] if change < -limit - gates.ROUNDING else []
        if selection.has_expressions or selection.per_class:
            failed = gates.rows_below(
                self.a, "--max-drop", self.rows(selection, evidence), selection, "difference", -limit
            )
            drops += [(f"{name} {scope}", change) for scope, change in failed]
        return [f"{what} fell by {-change:.6g}, more than --max-drop {limit:g}." for what, change in drops]
