"""Several runs on one ground truth, in the order of a figure."""

from collections.abc import Mapping, Sequence

from oidsql.engine.step import Step
from oidsql.model.errors import OidsqlError
from oidsql.questions.runs.comparison import Pair
from oidsql.questions.runs.intervals import Differences, Evidence, Intervals, side_by_side
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Division, Selection


class StandingRows(Step, frozen=True):
    template = "questions/standings"
    slice: Division
    names: Sequence[str]
    differences: Differences
    intervals: Intervals


def check_alike(runs: Mapping[str, Session]) -> None:
    (first_name, first), *others = runs.items()
    first.need_run("figures to rank")
    for name, other in others:
        try:
            is_alike = Pair(first, other).is_same_protocol
        except OidsqlError as error:
            raise OidsqlError(f"{first_name} and {name}: {error}") from None
        if not is_alike:
            raise OidsqlError(f"{first_name} and {name} differ in their protocol or options. Evaluate them alike.")


def standings(runs: Mapping[str, Session], selection: Selection, cluster_by: str | None) -> Step:
    """For the first run's session."""
    names, sessions = list(runs), list(runs.values())
    with side_by_side(sessions, names, selection, Evidence(True, cluster_by), with_overall=False) as step:
        intervals = Intervals(step.ledger, step.clusters)
        return sessions[0].kept(StandingRows(step.slice, names, step.replace(is_ranked=True), intervals))
