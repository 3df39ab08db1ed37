"""From the `input_*` tables to the results: match by image, then score by the protocol's rule."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oidsql.engine import outputs, runner
from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows
from oidsql.engine.runner import Entry
from oidsql.engine.step import Chosen
from oidsql.engine.workers import Threads
from oidsql.loading import diagnosis
from oidsql.loading.loaded import Loaded
from oidsql.loading.row_checks import EVIDENCE
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError
from oidsql.model.geometry import Geometry
from oidsql.model.reasons import EXCLUSIONS
from oidsql.model.results import Results, Row, Scores
from oidsql.scoring import average_precision, pipeline, ratios
from oidsql.scoring.notices import notices
from oidsql.scoring.plan import Plan
from oidsql.scoring.steps import CapCuts

# Each rule that `Scoring.scores` can name.
_SCORINGS = {"average_precision": average_precision.score, "ratio": ratios.score}


def _match(db: Database, geometry: Geometry, steps: list[Entry]) -> dict[str, Any]:
    geometry.register(db)
    return runner.run(db, steps)


def match_all(db: Database, loaded: Loaded, plan: Plan, workers: Threads, *, explains: bool) -> list[dict[str, Any]]:
    """Returns each task's outputs. With `explains`, the verdicts of all tasks are left as views."""
    geometry, cap = plan.protocol.geometry, plan.protocol.judging.cap
    if cap and cap.scope == "class":
        db.store("class_cuts", CapCuts(f"({pipeline.candidates(plan, 'input_detections', 'scope_images')})", cap))
    geometry.register(db)  # Before any thread needs it.
    tasks = [(geometry, pipeline.matching_steps(plan, task, explains=explains)) for task in plan.matching_tasks]
    try:
        matched: list[dict[str, Any]] = workers.run("Matching", _match, tasks, plan.workers)
    except pipeline.RowFault as error:
        kind, file_row, fault = error.args
        raise OidsqlError(f"{loaded.locate(kind, file_row)}: {fault}.\nCorrect or remove the entry.") from None
    for name in matched[0]:
        if name not in ("tallies", "outcomes", "entries"):
            db.view(name, AllRows(outputs.relation([left[name] for left in matched])))
    return matched


def _counts(db: Database, data: Dataset, scores: Scores, *, ranks: bool) -> dict[str, int]:
    tallies, found = scores.tallies, data.detections.findings
    hits, misses = tallies.get("tp", 0), tallies.get("fp", 0)
    return {
        **db.row(Chosen("metrics/image_counts")),
        "classes": len(scores.classes),
        "scored_classes": sum(row["boxes"] > 0 or row["ap"] is not None for row in scores.classes),
        "objects": data.objects.rows,
        "boxes": sum(row["boxes"] for row in scores.classes),
        "labels": data.labels.rows,
        "detections": data.detections.rows,
        "has_one_score": int(ranks and data.detections.rows > 1 and found["lowest_score"] == found["highest_score"]),
        "tp": hits,
        "fp": misses,
        "ignored": data.detections.rows - hits - misses,
        **{f"ignored: {reason}": tallies[reason] for reason in EXCLUSIONS if tallies.get(reason)},
    }


def score(
    db: Database,
    loaded: Loaded,
    plan: Plan,
    workers: Threads,
    options: Mapping[str, Any],
    *,
    explains: bool,
    doubts: diagnosis.Doubts,
) -> tuple[Results, list[Row]]:
    """The results, and each class's row. Inputs that the result shows to be misread are refused."""
    protocol, data = plan.protocol, plan.data
    matched = match_all(db, loaded, plan, workers, explains=explains)
    db.store("tallies", AllRows(outputs.relation([left["tallies"] for left in matched])))
    scores = _SCORINGS[protocol.scoring.scores](db, plan, workers, matched)
    # In a few images of a training loop, some class is nearly always lost by chance.
    is_hasty = doubts == "warn" and data.objects.rows < 3 * EVIDENCE
    of_scores = diagnosis.under(doubts, diagnosis.check_scores, db, data, protocol, scores, is_hasty)
    of_labels = diagnosis.under("warn" if doubts == "ignore" else doubts, diagnosis.check_labels, db, data)
    warnings, counts = [*of_labels, *of_scores], _counts(db, data, scores, ranks=protocol.scoring.ranks)
    warnings += notices(db, data, protocol, scores, counts, options.get("sample"))
    return Results(protocol, options, scores.summary, counts, tuple(warnings)), scores.classes
