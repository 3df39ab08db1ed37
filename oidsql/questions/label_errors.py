"""Likely mistakes in the ground truth."""

from typing import Annotated

from oidsql.engine.step import Query, Step
from oidsql.model.dataset import Dataset
from oidsql.model.options import Option
from oidsql.questions.question import Question, checked_row_limit
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.subsets import Where, chosen_rows


class Suspects(Step, frozen=True):
    template = "questions/label_errors"
    min_score: float
    limit: int | None
    chosen: Step | None
    data: Dataset


class LabelErrors(Question, frozen=True):
    """List likely label errors, the most confident first."""

    method, command = "label_errors", "errors --labels"
    reads_joined_images = reads_images_only_in_where = True

    min_score: Annotated[float | None, Option("The lowest score to list.", type=float)] = None
    limit: Annotated[int | None, Option("The most rows to list.", type=int)] = 100
    where: Where = None

    def step(self, session: Session) -> Query:
        lowest = float("-inf" if self.min_score is None else self.min_score)
        chosen = chosen_rows(session, self.where, with_unverified=True)
        return Suspects(lowest, checked_row_limit(self.limit), chosen, session.data)
