"""TIDE's types of error."""

from typing import Annotated

from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Option
from oidsql.model.protocol import Protocol
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session
from oidsql.scoring.protocols import TIDE


class Errors(Question, frozen=True):
    """The types of error, and the AP that each costs."""

    method = command = "errors"

    tide: Annotated[bool, Option("Match again by the TIDE toolbox's rules, to get its figures.", type=bool)] = False

    def step(self, session: Session) -> Query:
        session.need_run("errors")
        return AllRows("error_costs")

    def rematches_under(self, protocol: Protocol) -> Protocol | None:
        if self.tide and "tide" not in protocol.options:
            raise OidsqlError(
                f"--tide applies to coco-bbox runs. Without it, the errors follow {protocol.name}'s own matches."
            )
        return TIDE if self.tide else None
