"""The images of a training loop, once `loading/in_memory.py` has copied them out of their tensors."""

from __future__ import annotations

from oidsql.formats.batches.image_rows import Batch
from oidsql.formats.format import Format, Given, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading.source import Source, Truth


def _fits(given: Given) -> bool:
    return isinstance(given.value, Batch)


def _read_truth(given: GivenTruth) -> Truth:
    from oidsql.formats.batches.columns import truth_of

    given.reading.files.note(given.role, "(in memory)")
    return truth_of(given.reading, given.value)


def _read_predictions(given: GivenPredictions) -> Source:
    from oidsql.formats.batches.columns import rows_of, with_own_lists

    given.reading.files.note(given.role, "(in memory)")
    source = rows_of(given.reading, given.value, "detections")
    return source if isinstance(given.truth, Batch) else with_own_lists(source, given.value)


FORMAT = Format("arrays", truth=Reader(_fits, _read_truth), predictions=Reader(_fits, _read_predictions))
