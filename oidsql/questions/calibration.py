"""Whether scores are probabilities."""

from typing import Annotated

from oidsql.engine.relations import AllRows, function_call
from oidsql.engine.step import Query
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Option
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session

MOST_BINS = 10_000


class Calibration(Question, frozen=True):
    """The reliability table and the expected calibration error."""

    method = command = "calibration"

    bins: Annotated[int, Option("The number of score bands.", type=int)] = 10

    def step(self, session: Session) -> Query:
        session.need_meaning("calibration")
        if not 1 <= self.bins <= MOST_BINS:
            raise OidsqlError(f"--bins is {self.bins}, but must be from 1 to {MOST_BINS:,}.")
        if not session.data.has_probabilities:
            raise OidsqlError(
                "Some scores lie outside 0 to 1, so they are no probabilities. Apply a sigmoid and evaluate again."
            )
        return AllRows(function_call("calibration", bins=int(self.bins)))
