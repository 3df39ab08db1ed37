"""Operating points."""

import math
from typing import Annotated

from oidsql.engine.step import Query
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Data, Option
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.subsets import Where, chosen_rows, rows_within
from oidsql.questions.runs.views import View


def checked_score(score: float) -> float:
    if math.isnan(score):
        raise OidsqlError("--score is nan. Give a number.")
    return float(score)


class Thresholds(Question, frozen=True):
    """The score threshold of best F1, overall and for each class, with the counts there."""

    method = command = "thresholds"
    reads_joined_images = reads_images_only_in_where = True

    precision: Annotated[float | None, Option("The threshold with the most recall at this precision.", type=float)] = (
        None
    )
    recall: Annotated[float | None, Option("The threshold with the most precision at this recall.", type=float)] = None
    score: Annotated[float | None, Option("The counts at this threshold.", type=float)] = None
    where: Where = None
    apply: Annotated[Data, Option("The counts at each class's threshold in this table.", "FILE")] = None

    def step(self, session: Session) -> Query:
        session.need_meaning("thresholds")
        targets = {name: float(value) for name in ("precision", "recall") if (value := getattr(self, name)) is not None}
        if self.apply is not None:
            if targets or self.score is not None:
                raise OidsqlError("--apply gives the thresholds, so leave out --precision, --recall and --score.")
            return self._applied(session)
        if self.score is not None and targets:
            raise OidsqlError(
                "--score gives the counts at one threshold, so it cannot go with --precision or --recall."
            )
        if self.score is not None:
            return rows_within(session, "counts_at", self.where, min_score=checked_score(self.score))
        for name, value in targets.items():
            if not 0 <= value <= 1:
                raise OidsqlError(f"--{name} is {value}, but must be from 0 to 1.")
        return rows_within(
            session, "thresholds", self.where, min_precision=targets.get("precision"), min_recall=targets.get("recall")
        )

    def _applied(self, session: Session) -> Query:
        from oidsql.questions.runs.given_thresholds import read_thresholds

        session.need_run("thresholds")
        applied = read_thresholds(session, self.apply)
        return session.definition("counts_at").replace(chosen=chosen_rows(session, self.where), applied=applied)

    def warnings(self, rows: Query) -> list[str]:
        return list(rows.applied.warnings) if isinstance(rows, View) and rows.applied else []
