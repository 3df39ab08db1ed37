"""Pairs of classes."""

from typing import Annotated

from oidsql.engine.step import Query, Step
from oidsql.model.options import Option
from oidsql.questions.question import Question, checked_row_limit
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.subsets import Where, rows_within


class MostConfused(Step, frozen=True):
    template = "questions/most_confused"
    rows: Query
    limit: int | None


class Confusions(Question, frozen=True):
    """List the classes that are taken for each other."""

    method, command = "confusions", "errors --confusions"
    reads_joined_images = reads_images_only_in_where = True

    limit: Annotated[int | None, Option("The most rows to list.", type=int)] = None
    where: Where = None

    def step(self, session: Session) -> Query:
        return MostConfused(rows_within(session, "confusions", self.where), checked_row_limit(self.limit))
