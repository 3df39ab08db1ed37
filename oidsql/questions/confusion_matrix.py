"""Every box and detection, by its true and its predicted class."""

import math
from collections.abc import Mapping
from typing import Annotated

from oidsql.engine.step import Query, Step
from oidsql.model.dataset import Dataset
from oidsql.model.options import Option
from oidsql.model.protocol import Protocol
from oidsql.model.value import Value
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.subsets import Where, chosen_rows, rows_within
from oidsql.questions.runs.views import ByImage
from oidsql.questions.thresholds import Thresholds, checked_score


class Cells(ByImage, frozen=True):
    template = "questions/confusion_cells"
    protocol: Protocol
    data: Dataset
    chosen: Step | None
    arguments: Mapping[str, float]


class NamedCells(Step, frozen=True):
    template = "views/confusion_matrix"
    cells: Step


class _BestThreshold(Value, frozen=True):
    """Its fields are all that the answer depends on, so a session can remember it."""

    where: str | None
    joins: tuple[str, ...]

    def __call__(self, session: Session) -> float | None:
        threshold: float | None = session.rows(Thresholds(where=self.where).step(session))[0]["short_threshold"]
        return threshold


class ConfusionMatrix(Question, frozen=True):
    """Give the confusion matrix at a score threshold."""

    method, command = "confusion_matrix", "errors --matrix"
    reads_joined_images = reads_images_only_in_where = states_note = True

    score: Annotated[float | None, Option("The lowest score to keep. By default, that of best F1.", type=float)] = None
    where: Where = None

    def lowest_score(self, session: Session) -> float | None:
        if self.score is not None:
            session.need_meaning("thresholds")
            return checked_score(self.score)
        if not session.protocol.scoring.ranks:
            return None
        return session.remembered(_BestThreshold(self.where, tuple(session.joins)))

    def step(self, session: Session) -> Query:
        session.need_run("confusion matrix")
        score = self.lowest_score(session)
        arguments = {"min_score": -math.inf if score is None else score}
        if not session.passes.is_large:
            return rows_within(session, "confusion_matrix", self.where, **arguments)
        session.need_meaning("confusion_matrix")  # A macro cannot be done in passes.
        return NamedCells(Cells(session.protocol, session.data, chosen_rows(session, self.where), arguments))

    def note(self, session: Session) -> str | None:
        if self.score is not None or not session.protocol.scoring.ranks:
            return None
        if (score := self.lowest_score(session)) is None:
            return "No detection is a hit, so no threshold is best and every detection is kept."
        return f"At --score {score!r}, the threshold of best F1 over all classes."
