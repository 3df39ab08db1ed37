"""What every scoring ends in: from `class_curves` and `tallies` to the classes' rows and the protocol's figures."""

from __future__ import annotations

from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows
from oidsql.model.protocol import Protocol
from oidsql.model.results import Scores
from oidsql.scoring.plan import Plan
from oidsql.scoring.steps import ClassMetrics, Counts, Summary, SummaryWithTallies


def every_figure(protocol: Protocol) -> Summary:
    figures = protocol.scoring.figures
    if all(figure.is_ratio or (figure.measure in ("ap", "recall") and not figure.cap) for figure in figures):
        return Summary(figures, protocol.matching)
    caps = sorted({part.cap for part in protocol.scoring.measured if part.cap})
    return SummaryWithTallies(figures, protocol.matching, caps)


def summed_up(db: Database, plan: Plan, tied_share: float = 0.0) -> Scores:
    protocol = plan.protocol
    db.table("result_class_metrics", ClassMetrics(plan.data, protocol.judging, protocol.matching, protocol.scoring))
    classes = db.rows(AllRows("result_class_metrics", without=["class_key"], order=["class_key"]))
    tallies = dict(db.values(Counts(plan.data.detections.rows)))
    return Scores(db.row(every_figure(protocol)), classes, tallies, tied_share)
