"""Reads a table that gives each class its own score threshold."""

from collections.abc import Mapping

from oidsql.engine.step import Step
from oidsql.formats.format import Given
from oidsql.formats.reading.files import Files
from oidsql.formats.reading.source import Reading
from oidsql.formats.reading.table import TypedTable
from oidsql.model.errors import OidsqlError, count, some
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.views import ClassThresholds


class GivenThresholds(Step, frozen=True):
    template = "questions/given_thresholds"
    rows: Step
    # The places of `threshold`, and of `label` or `name` or both.
    columns: Mapping[str, int]
    has_float_labels: bool


def read_thresholds(session: Session, given: object) -> ClassThresholds:
    reading = Reading(session.db, Files(session.scratch, []))
    table = Given(reading, "threshold table", given).table("thresholds")
    names = [name.strip().lower() for name in table.names]
    columns: dict[str, int] = {name: names.index(name) for name in ("label", "name", "threshold") if name in names}
    if "threshold" not in columns or len(columns) < 2:
        raise OidsqlError(
            f"{table.name} needs the columns `threshold`, and `label` or `name`, but has {some(names, 8) or 'none'}.\n"
            "Write such a table with: oidsql thresholds RUN --out FILE"
        )
    types = table.types if isinstance(table, TypedTable) else [""] * len(names)
    floats = {name for name, index in columns.items() if types[index] in ("FLOAT", "DOUBLE")}
    rows = table.scan({index: "number" if name in floats else "id" for name, index in columns.items()})
    step = GivenThresholds(rows, columns, "label" in floats)
    with session.prepared(step):
        fit = table.look(reading, step)
    if fit["unreadable"]:
        raise OidsqlError(f"{table.name} has the threshold {fit['unreadable']!r}. Write a number, or leave it empty.")
    if fit["repeated"]:
        raise OidsqlError(f"{table.name} has several thresholds for {some(fit['repeated'])}. Keep one for each label.")
    if not fit["shared"]:
        raise OidsqlError(
            f"{table.name} names no class of this run: it has {some(fit['unknown'] or []) or 'none'}.\n"
            "Use the labels of `class_metrics`, or leave out the `label` column to match by name."
        )
    warnings = []
    if unset := fit["unset"]:
        warnings.append(
            f"{table.name} has no threshold for {count(len(unset), 'class')} ({some(unset)}), so none of their "
            "detections is kept and their boxes count as missed. Give each a threshold, or leave them out with --where."
        )
    if unknown := fit["unknown"]:
        warnings.append(
            f"{table.name} names {count(len(unknown), 'class')} that this run lacks ({some(unknown)}). "
            "Correct or remove those rows."
        )
    return ClassThresholds(fit["class_keys"], fit["thresholds"], warnings)
