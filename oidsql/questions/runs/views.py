"""The steps that define a folder's views and macros."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Self

from oidsql.engine.step import Step
from oidsql.model.dataset import Dataset
from oidsql.model.protocol import Protocol, Range
from oidsql.model.repairs import REPAIRS, Repair
from oidsql.model.value import Value
from oidsql.questions.runs.measure import Measure, measure_of
from oidsql.scoring.ranking import Ranking


class Stage(Value, frozen=True):
    """Which part of its ranking a question's query does. By default it does all. See `sql/rank/in_passes.jinja`."""

    # The CTE that it gives in place of its own rows.
    gives: str = ""
    # For the first stage: the bucket of the pool, then that of each class.
    buckets: Sequence[int] = ()
    # Relations that earlier stages left: one bucket's entries and targets, or the ranked rows of all.
    entries: str = ""
    targets: str = ""
    ranked: str = ""
    # Whether those are of all thresholds, where the question is of one.
    has_more_thresholds: bool = False
    # The ranked rows of the whole run, where the question's ranking `is_on_skeleton`.
    skeleton: str = ""


class Ranked(Step, frozen=True, kw_only=True):
    """A step that includes `rank/in_passes.jinja`. `Passes` fills in its stage."""

    # Whether its rows are those of its buckets, with no step after them.
    adds_up_shares: ClassVar[bool] = False
    stage: Stage = Stage()

    def ranked_by(self) -> Ranking:
        raise NotImplementedError

    def at(self, **stage: object) -> Self:
        return self.replace(stage=self.stage.replace(**stage))


class Apart(Step, frozen=True):
    """A step that takes much memory to give few rows. In a large run it is done before the step that it stands in."""


class StoredColumns(Step, frozen=True):
    template = "store/without_nan"
    rows: str
    hidden: Sequence[str]
    # The SQL of each column that can hold NaN, without it.
    cleaned: Mapping[str, str]


class OtherRows(Step, frozen=True):
    template = "questions/other_rows"
    file: Path
    other: Mapping[str, str]
    columns: Sequence[str]


class ClassThresholds(Value, frozen=True):
    """A score threshold for each of some classes, and what did not fit when they were read."""

    class_keys: Sequence[int]
    thresholds: Sequence[float]
    warnings: Sequence[str]


class View(Step, frozen=True):
    name: str
    protocol: Protocol
    data: Dataset
    is_run: bool
    summary: Mapping[str, float | None]
    # The tables of image attributes that were joined to the run, each with its columns.
    joins: Mapping[str, Sequence[str]]
    # Whether the detections are too many to hold in memory.
    is_large: bool
    # For a question that renders the template itself: see `sql/macros/chosen.jinja`.
    chosen: Step | None = None
    arguments: Mapping[str, float | None] = {}
    applied: ClassThresholds | None = None

    @property
    def path(self) -> str:
        return f"views/{self.name}"


class ByImage(Step, frozen=True, kw_only=True):
    """A step whose rows can be found a stretch of images at a time."""

    is_faster_in_passes: ClassVar[bool] = True
    # For one pass: a relation of its images, and the first and last detection_id in them.
    images: str = ""
    detections: tuple[int, int] | None = None


class TypedErrors(ByImage, frozen=True):
    template = "views/typed_errors"
    protocol: Protocol


class ErrorCosts(Ranked, frozen=True):
    template = "views/error_costs"
    protocol: Protocol
    data: Dataset
    is_large: bool
    repairs: Sequence[Repair]
    ranking: Ranking
    chosen: Step | None = None

    def ranked_by(self) -> Ranking:
        return self.ranking


class Measured(Ranked, frozen=True):
    """A step that includes `questions/group_scores.jinja`, or the file that takes its place."""

    protocol: Protocol
    data: Dataset
    measure: Measure

    def ranked_by(self) -> Ranking:
        return self.measure.ranking

    @property
    def has_all_boxes(self) -> bool:
        """Whether they are in one group."""
        return True

    @property
    def has_all_misses(self) -> bool:
        """Whether each group has every false positive."""
        return True

    def drawing_on(self, whole: RowAccounts, ranked: Callable[[], str]) -> Measured | None:
        """The same question from the `ranked` rows of the whole run, if those serve it."""
        own, given = self.ranked_by(), whole.ranked_by()
        curves = [(step.measure.ranks_pool, step.measure.ranks_classes) for step in (self, whole)]
        if curves[0] != curves[1] or list(own.ranges) != list(given.ranges) or not self.has_all_misses:
            return None
        if own.is_accounted:
            is_served = (
                self.has_all_boxes and not self.adds_up_shares and own.threshold in (given.threshold, *given.also_at)
            )
            stage = Stage(has_more_thresholds=own.threshold != given.threshold)
            return self.replace(stage=stage.replace(ranked=ranked())) if is_served else None
        if given.gives_skeleton and given.threshold in (None, own.threshold):
            measure = self.measure.replace(ranking=own.replace(is_on_skeleton=True))
            return self.replace(stage=Stage(skeleton=ranked()), measure=measure)
        return None


class RowAccounts(Measured, frozen=True):
    template = "questions/row_accounts"

    @classmethod
    def of(cls, protocol: Protocol, data: Dataset, figure: str | None) -> RowAccounts:
        return cls(protocol, data, measure_of(protocol, figure, is_accounted=True))

    def for_a_report(self, figures: Sequence[str]) -> RowAccounts:
        """It also serves those of the figures that are its own at one threshold, such as AP50; and slices by box."""
        own, others = self.ranked_by(), (measure_of(self.protocol, name, is_accounted=True).ranking for name in figures)
        also_at = [one.threshold for one in others if one.threshold is not None and one.replace(threshold=None) == own]
        ranking = own.replace(also_at=also_at, gives_skeleton=len(own.ranges) == 1 and not self.measure.ranks_pool)
        return self.replace(measure=self.measure.replace(ranking=ranking))


class CurvePoints(Measured, frozen=True):
    """Each curve's points stand alone, so the buckets' rows are simply put together."""

    template = "views/curve_points"
    adds_up_shares = True


class RowLosses(Step, frozen=True):
    template = "questions/row_losses"
    accounts: Step


class KeyedLosses(Step, frozen=True):
    template = "questions/keyed_losses"
    protocol: Protocol
    data: Dataset
    losses: RowLosses

    @classmethod
    def of(cls, protocol: Protocol, data: Dataset, figure: str | None = None) -> KeyedLosses:
        return cls(protocol, data, RowLosses(RowAccounts.of(protocol, data, figure)))


class WideLosses(ByImage, frozen=True):
    """As `KeyedLosses`, for a reader of every column. The joins for those do not fit in memory at once."""

    template = KeyedLosses.template
    is_faster_in_passes = False
    protocol: Protocol
    data: Dataset
    losses: RowLosses
    # The rows of `slice_boxes`, which as a step are computed once for all passes.
    all_boxes: Step


class NamedLosses(Step, frozen=True):
    template = "views/losses"
    rows: Step


class OverSelection(Step, frozen=True):
    """A macro that ranks the user's own selection. It is one statement, so it does that in one pass."""

    name: str
    protocol: Protocol
    data: Dataset
    measure: Measure
    is_whole: bool = False
    stage: Stage = Stage()

    @property
    def path(self) -> str:
        return f"views/{self.name}"


class DrawnCurves(Measured, frozen=True):
    """The rows of `curves_of` for the whole run."""

    template = "views/curves_of"
    adds_up_shares = True
    is_whole: bool = True


def drawn_measure(protocol: Protocol) -> Measure:
    return measure_of(protocol, overall=False, per_class=True, is_drawn=True)


def definition(view: View) -> Step:
    """Most views need no more than a `View` has."""
    protocol, data = view.protocol, view.data
    match view.name:
        case "typed_errors":
            return TypedErrors(protocol)
        case "error_costs":  # Each repair is a lane of its own, after one that repairs nothing.
            lanes = protocol.replace(
                thresholds=protocol.matching.thresholds[:1], ranges=(Range(""),) * (len(REPAIRS) + 1)
            )
            return ErrorCosts(protocol, data, view.is_large, REPAIRS, Ranking(lanes, range(len(REPAIRS) + 1)))
        case "losses":
            losses = KeyedLosses.of(protocol, data).losses
            return NamedLosses(WideLosses(protocol, data, losses, view.replace(name="slice_boxes")))
        case "curve_points":
            every = measure_of(protocol, per_class=protocol.scoring.has_class_figures, is_accounted=True)
            return CurvePoints(
                protocol, data, every.replace(ranking=every.ranking.replace(is_accounted=True, lists_hits=True))
            )
        case "ap_of":
            return OverSelection(view.name, protocol, data, measure_of(protocol))
        case "class_ap_of":
            return OverSelection(view.name, protocol, data, measure_of(protocol, overall=False, per_class=True))
        case "curves_of":
            return OverSelection(view.name, protocol, data, drawn_measure(protocol))
    return view
