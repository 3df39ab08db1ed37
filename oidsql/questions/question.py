"""What a question says about itself."""

from typing import TYPE_CHECKING, ClassVar

from oidsql.engine.database import Database
from oidsql.engine.step import Query
from oidsql.engine.supplied import Supplied
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Options
from oidsql.model.protocol import Protocol
from oidsql.questions.runs.session import Session

if TYPE_CHECKING:
    from oidsql.questions.runs.comparison import Pair


class Question(Options, frozen=True):
    """A subclass's fields are its options, and its docstring is its help."""

    # Its name on a `Run`, and on the command line: a command, or a command and the flag that chooses this question.
    method: ClassVar[str]
    command: ClassVar[str]
    # Whether it can read columns of a table of images that is joined to the run.
    reads_joined_images: ClassVar[bool] = False
    reads_images_only_in_where: ClassVar[bool] = False
    # Whether its step, for one run, is all the SQL that it takes.
    is_one_query: ClassVar[bool] = True
    # Whether its rows mean too little without its `note`, which then goes with every format.
    states_note: ClassVar[bool] = False

    def step(self, session: Session) -> Query:
        raise NotImplementedError

    def supplied(self, db: Database) -> Supplied | None:
        """The parameters and tables that go with its step, if that is the user's own SQL."""
        return None

    @property
    def other_run(self) -> object:
        """A later run, as the user gave it, if the question is about the change to that."""
        return None

    def step_between(self, pair: "Pair") -> Query:
        """In place of `step`, if there is an `other_run`."""
        raise NotImplementedError

    def rematches_under(self, session: Session) -> Protocol | None:
        """Another protocol, if the run's inputs must first be matched again by it."""
        return None

    def note(self, session: Session) -> str | None:
        """What a reader of the table must know."""
        return None

    def warnings(self, rows: Query) -> list[str]:
        """What may be wrong with the answer that this step gives."""
        return []

    def gate(self, session: Session, rows: Query) -> list[str]:
        """If it `is_gated`, a sentence for each of the answer's rows that fails."""
        return []

    @property
    def is_gated(self) -> bool:
        return False


def checked_row_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise OidsqlError(f"--limit is {limit}, but cannot be negative.")
    return None if limit is None else int(limit)
