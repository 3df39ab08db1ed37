"""The slices that pull a figure down."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from oidsql.engine.relations import constant_rows
from oidsql.engine.step import Query
from oidsql.model.options import Option, Several, several
from oidsql.questions.question import Question
from oidsql.questions.runs.clusters import ClusterBy
from oidsql.questions.runs.measure import figure_named
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import FigureName

if TYPE_CHECKING:
    from oidsql.questions.runs.comparison import Pair

log = logging.getLogger("oidsql")
MOST_NAMES = 12


class Find(Question, frozen=True):
    """Search the columns for slices that pull the figure down. With a later run, for those in which it got worse."""

    method = command = "find"
    reads_joined_images = True
    is_one_query = False

    later_run: object = None
    by: Annotated[Several, Option("Search only this column or expression. Repeatable.", "SQL", is_repeatable=True)] = ()
    figure: FigureName = None
    cluster_by: ClusterBy = None

    @property
    def other_run(self) -> object:
        return self.later_run

    def _findings(self, sessions: Sequence[Session]) -> Query:
        from oidsql.questions.search.axes import axes_of
        from oidsql.questions.search.findings import search

        axes = axes_of(sessions[0], several(self.by), is_change=len(sessions) > 1)
        for reason, names in axes.skipped.items():
            more = f" and {len(names) - MOST_NAMES:,} more" * (len(names) > MOST_NAMES)
            log.warning(f"Not searched ({reason}): {', '.join(names[:MOST_NAMES])}{more}.")
        missed = {"missed": "missed"} if len(sessions) == 1 else {"missed_a": "missed", "missed_b": "missed_later"}
        columns = {"where": "varchar", "images": "bigint", "boxes": "bigint", "effect": "double"}
        columns |= {**dict.fromkeys(missed, "bigint"), "p_value": "double"}
        found = search(sessions, axes, self.figure, self.cluster_by)
        return constant_rows(columns, [[row[missed.get(name, name)] for name in columns] for row in found])

    def step(self, session: Session) -> Query:
        session.need_run("slices")
        return self._findings([session])

    def step_between(self, pair: "Pair") -> Query:
        pair.need_same_protocol()
        return self._findings([pair.a, pair.b])

    def note(self, session: Session) -> str:
        name = figure_named(session.protocol, self.figure).name
        if self.later_run is not None:
            return (
                f"Each row got worse than the rest by more than chance. Its effect is its part of the change of {name}."
            )
        return (
            f"Each row is weaker than its classes are elsewhere, by more than chance. Its effect is about what that "
            f"costs of {name}."
        )
