"""Gates for CI: a ceiling on how far a figure may fall, and a floor under it."""

from __future__ import annotations

from oidsql.engine.step import Query, Step
from oidsql.model.errors import OidsqlError
from oidsql.model.options import several
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Selection

# Figures carry rounding of about this size, which must not fail a gate.
ROUNDING = 1e-12


class Below(Step, frozen=True):
    template = "questions/below"
    rows: Query
    keys: list[str]
    column: str
    floor: float


def checked_limit(option: str, limit: float) -> float:
    if not 0 <= float(limit) <= 1:
        raise OidsqlError(f"{option} is {limit}, but must be from 0 to 1: half a point is 0.005.")
    return float(limit)


def rows_below(
    session: Session, option: str, rows: Query, selection: Selection, column: str, floor: float
) -> list[tuple[str, float]]:
    """The rows of a slice whose `column` is under the floor, the lowest first: which each is, and its value."""
    keys = list(session.columns(rows))[: len(several(selection.by)) + 2 * selection.per_class]
    found = session.rows(Below(rows, keys, column, floor - ROUNDING))[0]
    if not found["checked"]:
        raise OidsqlError(
            f"{option} has nothing to check: no box that counts for the figure is in this slice"
            f"{f' ({selection.where})' if selection.where else ''}.\nCheck the spelling of its values."
        )
    names = keys[:-2] if selection.per_class else keys
    failed = []
    for row in found["failed"] or ():
        parts = [f"{name} = {value}" for name, value in zip(names, row["keys"], strict=False)]
        parts += [f"class {row['keys'][-1]}"] if selection.per_class else []
        scope = [f"for {', '.join(parts)}"] * bool(parts) + [f"where {selection.where}"] * bool(selection.where)
        failed.append((" ".join(scope) or "overall", row["value"]))
    return failed
