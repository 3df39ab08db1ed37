"""Intervals from each row's influence, for the slices of one run and for differences between runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from oidsql.engine.step import Step
from oidsql.model.errors import OidsqlError
from oidsql.model.value import Value
from oidsql.questions.runs.clusters import clusters_of
from oidsql.questions.runs.session import Session, on_each
from oidsql.questions.runs.slices import Division, Selection, SliceRows, divide

# Fewer images, or clusters of them, give a mean no interval; and give a difference no test.
FEWEST, FEWEST_TO_TEST = 20, 5
_FIGURES = ("images", "boxes", "classes", "ap", "normalized_ap", "recall")
_BOUNDS = ("ap_low", "ap_high", "normalized_ap_low", "normalized_ap_high")


class Evidence(Value, frozen=True):
    """Whether intervals are wanted, and how the images are clustered for them."""

    intervals: bool = True
    cluster_by: str | None = None

    @classmethod
    def of(cls, intervals: bool, cluster_by: str | None) -> Self:
        if cluster_by is not None and not intervals:
            raise OidsqlError("--cluster-by applies only to intervals. Leave it out, or ask for intervals.")
        return cls(intervals, cluster_by)

    def clusters(self, sessions: Sequence[Session]) -> Step | None:
        return clusters_of(sessions, self.cluster_by) if self.intervals else None


class Ledger(SliceRows, frozen=True):
    template = "questions/ledger"


class Ledgers(Step, frozen=True):
    template = "questions/ledgers"
    own: Step
    others: Sequence[Step] = ()

    def inner(self) -> list[Step]:
        return [self.own, *self.others]


class Intervals(Step, frozen=True):
    template = "questions/intervals"
    ledger: Ledgers
    clusters: Step | None
    # The trials that one cluster is worth, where a class lies in one or two.
    lone_trials: float = 1.0
    fewest: int = FEWEST


class Differences(Step, frozen=True):
    template = "questions/differences"
    slice: Division
    ledger: Ledgers
    has_intervals: bool
    clusters: Step | None
    is_ranked: bool = False
    fewest: int = FEWEST
    fewest_to_test: int = FEWEST_TO_TEST


class NamedRows(Step, frozen=True):
    template = "questions/named_rows"
    slice: Division
    rows: Step
    columns: Sequence[str]


def with_intervals(
    session: Session, selection: Selection, cluster_by: str | None, *, with_overall: bool = False
) -> NamedRows:
    division = divide(session, selection)
    measure = division.measure(session, with_overall=with_overall, is_accounted=True)
    ledger = Ledgers(Ledger(session.protocol, session.data, measure, division))
    # A mean over thresholds from loose to strict has about two thirds of the variance of a hit or a miss.
    lone_trials = 1.5 if measure.ranking.width >= 5 else 1.0
    return NamedRows(
        division, Intervals(ledger, clusters_of([session], cluster_by), lone_trials), (*_FIGURES, *_BOUNDS)
    )


def _divided_alike(sessions: Sequence[Session], names: Sequence[str], selection: Selection) -> dict[Session, Division]:
    divisions = {}
    for name, session in zip(names, sessions, strict=True):
        try:
            divisions[session] = divide(session, selection)
        except OidsqlError as error:
            raise OidsqlError(f"In run {name}, {error}") from None
    first, *others = on_each(sessions, lambda session: divisions[session].digest(session))
    if any(digest != first for digest in others):
        raise OidsqlError(
            "The runs have different values in this slice's columns, so its groups would hold other boxes.\n"
            "Give them the same image attributes with --images, or evaluate them from the same files."
        )
    return divisions


@contextmanager
def side_by_side(
    sessions: Sequence[Session], names: Sequence[str], selection: Selection, evidence: Evidence, *, with_overall: bool
) -> Iterator[Differences]:
    """For the first of some runs on one ground truth. Its step reads tables that last as long as the block."""
    first, divisions = sessions[0], _divided_alike(sessions, names, selection)

    def ledger(session: Session) -> Step:
        division = divisions[session]
        measure = division.measure(
            session, with_overall=with_overall, is_accounted=evidence.intervals, normalizes=False
        )
        step = Ledger(session.protocol, session.data, measure, division)
        keys = ["image_key", "class_key", "row_class"]
        return first.spooled(step) if session is first else first.taken_from(session, step, keys)

    own, *others = ledgers = on_each(sessions, ledger)
    try:
        yield Differences(divisions[first], Ledgers(own, others), evidence.intervals, evidence.clusters(sessions))
    finally:
        first.drop(ledgers)
