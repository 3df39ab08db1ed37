"""Puts a stretch of detections beside their results. Ids are consecutive, so each row's place needs no sort."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oidsql.engine.buffers import to_arrow, to_numpy
from oidsql.engine.database import Database
from oidsql.engine.step import Step
from oidsql.model.protocol import Matching

if TYPE_CHECKING:
    import pyarrow as pa

KEY = "detection_id"


class DetectionResults(Step, frozen=True):
    template = "store/detection_results"
    matching: Matching
    first: int
    last: int


def _placed(rows: pa.Table, ids: range) -> pa.Table:
    """A row for each id: its own, or else the one whose id follows them all."""
    import numpy as np

    given = to_numpy(rows[KEY]) - ids.start
    if np.array_equal(given, np.arange(len(ids))):
        return rows
    places = np.full(len(ids) + 1, given.argmax(), np.int32)
    places[given] = np.arange(len(given), dtype=np.int32)
    return rows.take(to_arrow(places[:-1]))


def in_order(db: Database, rows: pa.Table, ids: range, matching: Matching | None, own: Sequence[str]) -> pa.Table:
    """With a `matching`, the results come before the user's `own` columns."""
    rows = _placed(rows, ids)
    if matching:
        results = _placed(db.arrow(DetectionResults(matching, ids.start, ids.stop - 1)), ids).drop_columns(KEY)
        for field, column in zip(results.schema, results.columns, strict=True):
            rows = rows.add_column(rows.num_columns - len(own), field, column)
    return rows
