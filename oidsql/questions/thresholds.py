"""Operating points."""

from typing import Annotated

from oidsql.engine.relations import AllRows, function_call
from oidsql.engine.step import Query
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Option
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session


class Thresholds(Question, frozen=True):
    """The score threshold of best F1, overall and for each class, with the counts there."""

    method = command = "thresholds"

    precision: Annotated[float | None, Option("The threshold with the most recall at this precision.", type=float)] = (
        None
    )
    recall: Annotated[float | None, Option("The threshold with the most precision at this recall.", type=float)] = None
    score: Annotated[float | None, Option("The counts at this threshold.", type=float)] = None

    def step(self, session: Session) -> Query:
        targets = {name: float(value) for name in ("precision", "recall") if (value := getattr(self, name)) is not None}
        if self.score is not None and targets:
            raise OidsqlError(
                "--score gives the counts at one threshold, so it cannot go with --precision or --recall."
            )
        if self.score is not None:
            return AllRows(function_call("counts_at", float(self.score)))
        for name, value in targets.items():
            if not 0 <= value <= 1:
                raise OidsqlError(f"--{name} is {value}, but must be from 0 to 1.")
        return AllRows(function_call("thresholds", **{f"min_{name}": value for name, value in targets.items()}))
