"""Scoring by a ratio of each class's hits to its errors, as panoptic quality and the IoU of points are."""

from __future__ import annotations

from typing import Any

from oidsql.engine.database import Database
from oidsql.engine.step import Step
from oidsql.engine.workers import Threads
from oidsql.model.protocol import Scoring
from oidsql.model.results import Scores
from oidsql.scoring.figures import summed_up
from oidsql.scoring.plan import Plan


class ClassRatios(Step, frozen=True):
    template = "metrics/class_ratios"
    scoring: Scoring


def score(db: Database, plan: Plan, workers: Threads, matched: list[dict[str, Any]]) -> Scores:
    db.table("class_curves", ClassRatios(plan.protocol.scoring))
    return summed_up(db, plan)
