"""Likely mistakes in the ground truth."""

from typing import Annotated

from oidsql.engine.step import Query, Step
from oidsql.model.options import Option
from oidsql.questions.question import Question, checked_row_limit
from oidsql.questions.runs.session import Session


class Suspects(Step, frozen=True):
    template = "questions/label_errors"
    min_score: float
    limit: int | None


class LabelErrors(Question, frozen=True):
    """List likely label errors, the most confident first."""

    method, command = "label_errors", "errors --labels"

    min_score: Annotated[float | None, Option("The lowest score to list.", type=float)] = None
    limit: Annotated[int | None, Option("The most rows to list.", type=int)] = 100

    def step(self, session: Session) -> Query:
        return Suspects(float("-inf" if self.min_score is None else self.min_score), checked_row_limit(self.limit))
