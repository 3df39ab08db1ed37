"""Pairs of classes."""

from typing import Annotated

from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query
from oidsql.model.options import Option
from oidsql.questions.question import Question, checked_row_limit
from oidsql.questions.runs.session import Session


class Confusions(Question, frozen=True):
    """List the classes that are taken for each other."""

    method, command = "confusions", "errors --confusions"

    limit: Annotated[int | None, Option("The most rows to list.", type=int)] = None

    def step(self, session: Session) -> Query:
        order = ("objects desc", "detections desc", "true_label", "predicted_label")
        return AllRows("confusions", order=order, limit=checked_row_limit(self.limit))
