"""AP by the user's expressions."""

from typing import Annotated

from oidsql.engine.step import Query
from oidsql.model.options import Option
from oidsql.questions.question import Question
from oidsql.questions.runs import gates
from oidsql.questions.runs.clusters import ClusterBy
from oidsql.questions.runs.intervals import Evidence, with_intervals
from oidsql.questions.runs.measure import figure_named, recall_in_words
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Selection, divide


class Slice(Selection, Question, frozen=True):
    """AP by SQL expressions over box, image and class columns. With none, the whole run."""

    method = command = "slice"
    reads_joined_images = True

    intervals: Annotated[bool, Option("Add 95% intervals.", type=bool)] = False
    cluster_by: ClusterBy = None
    min_ap: Annotated[float | None, Option("Fail if any row's `ap` is below this (0 to 1).", type=float)] = None

    def step(self, session: Session) -> Query:
        if Evidence.of(self.intervals, self.cluster_by).intervals:
            return with_intervals(session, self.selection, self.cluster_by)
        return divide(session, self.selection).step(session)

    def note(self, session: Session) -> str:
        return recall_in_words(session.protocol, self.figure, per_class=self.per_class)

    @property
    def is_gated(self) -> bool:
        return self.min_ap is not None

    def gate(self, session: Session, rows: Query) -> list[str]:
        floor, name = (
            gates.checked_limit("--min-ap", self.min_ap or 0),
            figure_named(session.protocol, self.figure).name,
        )
        failed = gates.rows_below(session, "--min-ap", rows, self.selection, "ap", floor)
        return [f"{name} {scope} is {value:.6g}, below --min-ap {floor:g}." for scope, value in failed]
