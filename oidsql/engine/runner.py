"""Runs a list of steps in order. Each entry says what becomes of its step's rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from oidsql.engine import outputs
from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query, Step
from oidsql.model.value import Value


class AsView(Value, frozen=True):
    """For rows that are read once: only the columns that are read are then computed."""

    name: str
    step: Query


class AsTable(Value, frozen=True):
    """If it has rows, `then` runs too."""

    name: str
    step: Query
    then: Sequence[Entry] = ()


class AddedTo(Value, frozen=True):
    name: str
    step: Query


class Check(Value, frozen=True):
    """A row is a fault, and `error` is raised with its values."""

    step: Step
    error: Callable[..., Exception]


class Output(Value, frozen=True):
    """Rows that outlast the task. On disk, `split_by` keeps those of each value of that column apart."""

    name: str
    step: Query
    split_by: str = ""
    # Whether the task's later steps read them too.
    is_read: bool = False


Entry = AsView | AsTable | AddedTo | Check | Output


def run(db: Database, entries: Sequence[Entry]) -> dict[str, Any]:
    """Returns where each output is."""
    left: dict[str, Any] = {}
    for entry in entries:
        match entry:
            case AsView(name, step):
                db.view(name, step)
            case AsTable(name, step, then):
                if db.table(name, step):
                    run(db, then)
            case AddedTo(name, step):
                db.append(name, step)
            case Check(step, error):
                for fault in db.values(step):
                    raise error(*fault)
            case Output(name, step, split_by, is_read):
                left[name] = outputs.split(db, name, step, split_by) if split_by else outputs.put(db, name, step)
                if is_read:
                    db.view(name, AllRows(outputs.relation([left[name]])))
    return left
