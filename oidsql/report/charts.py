"""Curves, calibration and the confusion matrix as SVG, on a page or on their own."""

from __future__ import annotations

from collections.abc import Sequence

from oidsql.engine.step import Query, Step
from oidsql.model.errors import OidsqlError, count, some
from oidsql.model.results import Row
from oidsql.model.value import Value
from oidsql.questions.confusion_matrix import ConfusionMatrix
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.views import DrawnCurves, drawn_measure
from oidsql.report.numbers import number

MOST_CURVES, MOST_IN_HEAT_MAP = 8, 24


class CurvePaths(Step, frozen=True):
    template = "report/curve_paths"
    curves: Step


class HeatCells(Step, frozen=True):
    template = "report/heat_map"
    matrix: Query
    named: Sequence[str]
    most: int = MOST_IN_HEAT_MAP


class HeatMap(Value, frozen=True):
    # By the place that the cells give each.
    names: dict[int, str]
    cells: list[Row]
    note: str


def curve_paths(session: Session) -> dict[str, str]:
    """By label."""
    rows = session.rows(CurvePaths(DrawnCurves(session.protocol, session.data, drawn_measure(session.protocol))))
    return {row["label"]: row["path"] for row in rows}


def chosen_classes(class_rows: list[Row], named: Sequence[str], most: int) -> list[Row]:
    """Those named, or else those with the most boxes."""
    if not named:
        return sorted((row for row in class_rows if row["boxes"]), key=lambda row: (-row["boxes"], row["label"]))[:most]
    known = {row[key]: row for key in ("name", "label") for row in class_rows}
    if unknown := [name for name in named if name not in known]:
        raise OidsqlError(f"The run has no class {some(unknown)}. It has {some(row['name'] for row in class_rows)}.")
    if len(named) > most:
        raise OidsqlError(f"{len(named)} classes are named, but this chart takes at most {most}. Name fewer.")
    return [known[name] for name in dict.fromkeys(named)]


def heat_map(session: Session, score: float | None, named: Sequence[str] = ()) -> HeatMap:
    question = ConfusionMatrix(score)
    cells = session.rows(HeatCells(question.step(session), named))
    names = dict(
        sorted({(cell[f"{side}_place"], cell[f"{side}_shown"]) for cell in cells for side in ("true", "predicted")})
    )
    shown, classes = sum(place <= MOST_IN_HEAT_MAP for place in names), cells[0]["classes"] if cells else 0
    notes = [
        f"Scores from {number(lowest, 'exact')} up."
        for lowest in [question.lowest_score(session)]
        if lowest is not None and not session.results.counts["has_one_score"]
    ]
    if shown < classes:
        notes.append(f"{'The' if named else 'The most confused'} {shown} of {count(classes, 'class')} stand apart.")
    return HeatMap(names, cells, " ".join([*notes, "Darker is more of its row."]))
