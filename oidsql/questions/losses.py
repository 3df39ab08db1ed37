"""Where the figure goes: the rows' losses, added up by the user's expressions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from oidsql.engine import syntax
from oidsql.engine.step import Query, Step
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Option, Several, several
from oidsql.questions.question import Question
from oidsql.questions.runs.expressions import Expressions
from oidsql.questions.runs.measure import figure_named
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import FigureName, column_names
from oidsql.questions.runs.views import KeyedLosses

if TYPE_CHECKING:
    from oidsql.questions.runs.comparison import Pair

_OF_EVERY_LOSS = {"ap_loss", "figure", "reason", "box_id", "detection_id"}
_RESULTS = """
    ap_loss missed_loss false_positive_loss loose_loss boxes detections ap_loss_a ap_loss_b difference missed_difference
    false_positive_difference loose_difference sign
"""


class LossTotals(Step, frozen=True):
    template = "questions/loss_totals"
    rows: Step
    groups: Sequence[str]
    condition: str
    uses: Sequence[str]
    # Whether a row can lose in several parts of the figure.
    has_repeats: bool


class NamedTotals(Step, frozen=True):
    template = "questions/losses"
    names: Sequence[str]
    totals: Step
    later: Step | None = None


class Losses(Question, frozen=True):
    """Where the lost AP goes, in shares that add up. With a later run, where the change comes from."""

    method = command = "losses"
    reads_joined_images = True

    where: Annotated[str | None, Option("Keep the rows for which this holds.", "SQL")] = None
    by: Annotated[
        Several, Option("Group by this expression, such as reason. Repeatable.", "SQL", is_repeatable=True)
    ] = ()
    figure: FigureName = None
    later_run: object = None

    @property
    def other_run(self) -> object:
        return self.later_run

    def _totals(self, session: Session) -> NamedTotals:
        session.need_run("losses")
        rows, by = KeyedLosses.of(session.protocol, session.data, self.figure), several(self.by)
        expressions = Expressions(session, rows)
        groups = [expressions.parse("--by", text) for text in by]
        where = (
            [] if self.where is None else [syntax.as_condition(session.db, expressions.parse("--where", self.where))]
        )
        figure, read = figure_named(session.protocol, self.figure), syntax.column_names([*groups, *where])
        if session.results.summary[figure.name] is None:
            raise OidsqlError(
                f"{figure.name} has no ground truth in this run, so it has no losses. Choose another --figure."
            )
        # Looking each row's own columns up takes a fifth of the time, so it is done only if they are read.
        own = {name.lower() for name in expressions.columns["boxes"]} - _OF_EVERY_LOSS
        is_wide = bool(own & read) or any(part.pooled for part in figure.plain)
        totals = LossTotals(
            rows if is_wide else rows.losses,
            [expressions.sql(node) for node in groups],
            expressions.sql(where[0]) if where else "true",
            expressions.uses([*groups, *where]),
            bool(figure.parts),
        )
        return NamedTotals(column_names(groups, by, _RESULTS.split()), totals)

    def step(self, session: Session) -> Query:
        return self._totals(session)

    def step_between(self, pair: "Pair") -> Query:
        pair.need_same_protocol()
        return self._totals(pair.a).replace(later=pair.a.taken_from(pair.b, self._totals(pair.b).totals))

    def note(self, session: Session) -> str:
        name = figure_named(session.protocol, self.figure).name
        rows = "Over all rows" if self.where is None else "With the rows that --where leaves out"
        if self.later_run is not None:
            return f"{rows}, the differences add up to the later run's {name} less the earlier's."
        top = session.protocol.scoring.top_ap
        return f"{rows}, ap_loss adds up to {top:g} - {name}. It is a share of that, not the gain from one repair."
