"""Asks a view or a macro about the part of a run that a predicate keeps."""

from typing import Annotated

from oidsql.engine.relations import AllRows, function_call
from oidsql.engine.step import Query
from oidsql.model.dataset import Dataset
from oidsql.model.options import Option
from oidsql.model.protocol import Protocol
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Division, Selection, divide
from oidsql.questions.runs.views import Apart

Where = Annotated[str | None, Option("Keep the part of the run for which this holds, as in `slice`.", "SQL")]


class ChosenRows(Apart, frozen=True):
    template = "questions/chosen_rows"
    slice: Division
    protocol: Protocol
    data: Dataset
    with_unverified: bool


def chosen_rows(session: Session, where: str | None, *, with_unverified: bool = False) -> ChosenRows | None:
    if where is None:
        return None
    return ChosenRows(divide(session, Selection(where)), session.protocol, session.data, with_unverified)


def rows_within(session: Session, name: str, where: str | None, **arguments: float | None) -> Query:
    """The rows of a view, or of a macro with all of its arguments."""
    if where is None:
        return AllRows(function_call(name, **arguments) if arguments else name)
    step = session.definition(name).replace(chosen=chosen_rows(session, where))
    return step.replace(arguments=arguments) if arguments else step
