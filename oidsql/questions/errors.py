"""TIDE's types of error."""

from typing import Annotated

from oidsql.engine.step import Query
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Option
from oidsql.model.protocol import Protocol
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.subsets import Where, rows_within
from oidsql.scoring.protocols import TIDE


class Errors(Question, frozen=True):
    """The types of error, and the AP that each costs."""

    method = command = "errors"
    reads_joined_images = reads_images_only_in_where = True

    tide: Annotated[bool, Option("Match again by the TIDE toolbox's rules, to get its figures.", type=bool)] = False
    where: Where = None

    def step(self, session: Session) -> Query:
        session.need_run("errors")
        return rows_within(session, "error_costs", self.where)

    def rematches_under(self, session: Session) -> Protocol | None:
        protocol = session.protocol
        if self.tide and "tide" not in protocol.options:
            raise OidsqlError(
                f"--tide applies to coco-bbox runs. Without it, the errors follow {protocol.name}'s own matches."
            )
        if self.tide and self.where is not None:
            raise OidsqlError("--tide gives the toolbox's figures, which are for a whole run. Leave out it or --where.")
        return TIDE if self.tide else None
