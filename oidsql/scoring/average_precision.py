"""Scoring by average precision: ranks what matching left, class by class, and takes the means."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from oidsql.engine import outputs
from oidsql.engine.database import Database
from oidsql.engine.partitions import SMALLEST_SHARE
from oidsql.engine.relations import AllRows, between
from oidsql.engine.workers import Threads
from oidsql.model.errors import OidsqlError
from oidsql.model.results import Scores
from oidsql.scoring.figures import summed_up
from oidsql.scoring.plan import Plan, RankingTask
from oidsql.scoring.ranking import Ranking
from oidsql.scoring.steps import (
    BestF1,
    ClassCurves,
    RankedHits,
    TiedHits,
)

# Among more detections and classes than these, every eighth class stands for all in the count of tied scores.
MANY_DETECTIONS, MANY_CLASSES, STRIDE = 1_000_000, 100, 8


def _rank(db: Database, curves: ClassCurves, ties: TiedHits | None) -> tuple[str | Path, tuple[int, ...]]:
    return outputs.put(db, "class_curves", curves), db.values(ties)[0] if ties else (0, 0)


def _steps(plan: Plan, left: list[Any], task: RankingTask | None, ranges: range) -> tuple[ClassCurves, TiedHits | None]:
    """For the classes of one task or, with None, for the pool of all."""
    protocol, data = plan.protocol, plan.data
    classes = (task.first_class, task.last_class) if task else (0, data.classes.rows)
    if plan.on_disk:
        outcomes = outputs.relation_of(left, task.bucket if task else None)
    else:
        outcomes = between(outputs.relation(left), "class_key", *classes)
    ranking = Ranking(protocol, ranges)
    if task is None:
        return ClassCurves(outcomes, classes, True, "pool_tie", protocol.scoring.pools_empty_classes, ranking), None
    stride = STRIDE if data.detections.rows > MANY_DETECTIONS and data.classes.rows > MANY_CLASSES else 1
    ties = TiedHits(outcomes, stride) if protocol.reference.is_unstable and 0 in ranges else None
    return ClassCurves(outcomes, classes, False, "class_tie", True, ranking), ties


def _ranges(plan: Plan, tasks: int) -> list[range]:
    """One long curve keeps one core busy. Where others would be idle, the ranges that the views show go apart."""
    shown, every = plan.protocol.matching.shown_ranges, len(plan.protocol.matching.ranges)
    is_split = tasks < min(plan.workers, plan.data.detections.rows // SMALLEST_SHARE) and shown < every
    return [range(shown), range(shown, every)] if is_split else [range(every)]


def score(db: Database, plan: Plan, workers: Threads, matched: list[dict[str, Any]]) -> Scores:
    protocol, scoring = plan.protocol, plan.protocol.scoring
    left = [task["entries" if plan.on_disk else "outcomes"] for task in matched]
    tasks = [*([None] if scoring.is_pooled else []), *(plan.ranking_tasks if scoring.has_class_figures else [])]
    steps = [_steps(plan, left, task, ranges) for task in tasks for ranges in _ranges(plan, len(tasks))]
    ranked = workers.run("Ranking", _rank, steps, plan.workers)
    if any(figure.is_at_best_f1 for figure in scoring.figures):
        outcomes = outputs.relation_of(left, None) if plan.on_disk else outputs.relation(left)
        db.table("best_f1", BestF1(outcomes, protocol.matching))
    if plan.keeps_outcomes:
        db.view("all_outcomes", AllRows(outputs.relation(left)), shared=True)
    else:
        outputs.drop(db, left)
    db.view("class_curves", AllRows(outputs.relation([curves for curves, _ in ranked])))
    for found, counted in db.values(RankedHits(protocol.judging, protocol.matching, scoring)):
        raise OidsqlError(
            f"A curve has {found:g} hits where matching counted {counted:g}, so working files were lost or changed.\n"
            "No figure is given. Evaluate again, with a --temp-dir that no other program clears."
        )
    hits, tied = (sum(ties[place] for _, ties in ranked) for place in (0, 1))
    return summed_up(db, plan, tied / max(hits, 1))
